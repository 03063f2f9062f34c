#include "engine/run/intents.hpp"

#include <utility>

#include "engine/windows_variables.hpp"
#include "util/blocks.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

constexpr uint64_t k_edited = limits::k_edited_size.most;  // No larger file has blocks.

bool is_secret(const std::optional<std::string>& text) {
  return text && holds_secret(*text);
}

std::optional<std::string> small_text(const host::FileView& files, const Path& path,
                                      uint64_t largest = uint64_t{1} << 20U) {
  const FileState state = files.inspect(path);
  return state.type == FileType::regular && state.size <= largest ? files.read(path) : std::nullopt;
}

// The first of `effects` must be the effect on the blocks' file.
void add_blocks(Effects& effects, const std::vector<Block>& blocks, const std::string& old_text,
                const std::string& new_text, const Job& job) {
  const BlockFile old_file(old_text);
  const BlockFile new_file(new_text);
  for (const auto& block : blocks) {
    const Block absent{.name = block.name, .comment = block.comment};
    const Block former = old_file.find(block).value_or(absent);
    const Block wanted = new_file.find(block).value_or(absent);
    if (former.content == wanted.content && former.comment == wanted.comment) {
      continue;
    }
    if (former.content) {
      job.journal.back_up(*former.content);
    }
    effects.push_back({.subject = subjects::k_block,
                       .place = effects.front().place,
                       .name = block.name,
                       .before = state_of(former.content),
                       .after = state_of(wanted.content),
                       .detail = former.comment,
                       .secret = effects.front().secret});
  }
}

// Returns the mode and owner that a file or folder will have, once it is given `permissions`.
std::string expected_permissions(FileType type, const FileState& old,
                                 const Permissions& permissions, const User& user) {
  FileState state = old.type == type
                        ? old
                        : FileState{type, type == FileType::regular ? k_file_mode : k_folder_mode,
                                    user.uid, user.gid};
  state.mode = permissions.mode.value_or(state.mode);
  state.uid = permissions.uid.value_or(state.uid);
  state.gid = permissions.gid.value_or(state.gid);
  state.extended = permissions.extended ? permissions.extended : state.extended;
  return permissions_text(state);
}

// Restoring a whole file changes its blocks too, and the ledger needs an effect for each.
void add_changed_blocks(Effects& effects, const std::optional<std::string>& text, const Job& job) {
  const auto old = small_text(job.files, effects.front().place, k_edited);
  std::vector<Block> blocks;
  std::set<std::string> names;
  for (const auto& each : {old, text}) {
    std::ranges::copy_if(blocks_in(each.value_or("")), std::back_inserter(blocks),
                         [&](const Block& block) { return names.insert(block.name).second; });
  }
  const bool has_sound_markers = succeeds([&] {
    const BlockFile old_file(old.value_or(""));
    const BlockFile new_file(text.value_or(""));
    std::erase_if(blocks, [&](const Block& block) {
      return old_file.find(block).value_or(block).content ==
             new_file.find(block).value_or(block).content;
    });
    effects.front().in_part = old && text && !blocks.empty() &&
                              without_blocks(*old, blocks) == without_blocks(*text, blocks);
  });
  if (has_sound_markers) {
    add_blocks(effects, blocks, old.value_or(""), text.value_or(""), job);
  }
}

}  // namespace

void record_intent(Effects effects, const Job& job) {
  for (auto& effect : effects) {
    effect.component = job.step.component;
  }
  record_intent_as_given(effects, job);
}

void record_intent_as_given(const Effects& effects, const Job& job) {
  if (job.step.kind != k_repair) {
    job.journal.record_intent(effects);
  }
}

Effect effect_on(const Path& path, const std::string& after, const Job& job,
                 const Permissions& permissions) {
  Effect effect{.place = job.files.resolve(path.parent()) / path.name(),
                .before = digest_of(job.files, path),
                .after = after,
                .old = full_state_of(job.files, path)};
  if (!path.is_windows() && (after == k_folder_digest || hash_in(after))) {
    effect.detail =
        expected_permissions(after == k_folder_digest ? FileType::directory : FileType::regular,
                             effect.old, permissions, job.step.user);
  }
  if (const auto hash = hash_in(effect.before);
      hash && effect.before != after && job.step.kind != k_repair) {
    job.journal.back_up(job.files, path, *hash);
  }
  return effect;
}

void confirm_permissions(const Effects& effects, const Job& job) {
  Effects corrections;
  for (const auto& effect : effects) {
    const FileState state =
        effect.detail.empty() ? FileState{} : full_state_of(job.files, effect.place);
    const FileType type = effect.after == k_folder_digest ? FileType::directory : FileType::regular;
    if (state.type == type && permissions_text(state) != effect.detail) {
      corrections.push_back({.place = effect.place,
                             .before = effect.after,
                             .after = effect.after,
                             .detail = permissions_text(state),
                             .old = state,
                             .in_part = effect.in_part});
    }
  }
  record_intent(corrections, job);
}

Effect record_write(const Path& path, const WriteFile& write, const std::string& after,
                    const std::optional<std::string>& text, const Job& job) {
  Effects effects{effect_on(path, after, job, job.machine.permissions(write.attributes))};
  effects.front().secret =
      write.is_private || is_secret(text) || is_secret(small_text(job.files, path));
  if (const auto* edits = std::get_if<BlockEdits>(&write.content)) {
    effects.front().in_part = true;
    add_blocks(effects, edits->blocks, job.files.read(path).value_or(""), text.value_or(""), job);
  } else if (const auto* backup = std::get_if<Backup>(&write.content)) {
    add_changed_blocks(effects, small_text(job.state.disk(), backup->file, k_edited), job);
  }
  record_intent(effects, job);
  return effects.front();
}

void record_removal(const Path& path, const Job& job) {
  Effects effects{effect_on(path, k_missing_digest, job)};
  effects.front().secret = is_secret(small_text(job.files, path));
  if (job.step.takes_back) {
    add_changed_blocks(effects, std::nullopt, job);
  }
  record_intent(effects, job);
}

void record_edit(const EditVariable& edit, const Job& job) {
  const auto text_of = [](const std::optional<RegistryValue>& value) {
    return value ? std::optional(value->text) : std::nullopt;
  };
  if (edit.before) {
    job.journal.back_up(edit.before->text);
  }
  Effects effects{{.subject = subjects::k_variable,
                   .name = effect_name(edit),
                   .before = state_of(text_of(edit.before)),
                   .after = state_of(text_of(edit.after)),
                   .detail = edit.before ? std::string(edit.before->type()) : "",
                   .in_part = edit.list.has_value(),
                   .secret = is_secret(text_of(edit.after))}};
  const WindowsVariables variables(job.machine);
  for (const auto& folder : edited_folders(edit)) {
    const auto state_in = [&](const std::optional<RegistryValue>& value) {
      return state_if(value && edit_path_list(value->text, {.remove = {folder}},
                                              variables.lookup()) != value->text);
    };
    effects.push_back({.subject = subjects::k_list_entry,
                       .name = effect_name(edit) + " " + folder,
                       .before = state_in(edit.before),
                       .after = state_in(edit.after)});
  }
  record_intent(effects, job);
}

void record_workplace(const Path& folder, const Job& job) {
  record_intent({{.subject = subjects::k_workplace, .place = job.files.resolve(folder)}}, job);
}

}  // namespace provision
