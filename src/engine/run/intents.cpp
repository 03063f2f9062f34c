#include "engine/run/intents.hpp"

#include <utility>

#include "util/blocks.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"
#include "packages/system/package_goal.hpp"
#include "kinds/environment/registry_environment.hpp"
#include "engine/windows_variables.hpp"

namespace provision {
namespace {

using Subject = Effect::Subject;

constexpr uint64_t k_edited = limits::k_edited_size.most;  // No larger file has blocks.

std::string state_if(bool on) {
  return on ? Effect::k_on : "";
}

bool is_secret(const std::optional<std::string>& text) {
  return text && holds_secret(*text);
}

std::optional<std::string> small_text(const host::Files& files, const Path& path,
                                      uint64_t largest = uint64_t{1} << 20U) {
  const FileState state = files.inspect(path);
  return state.type == FileType::regular && state.size <= largest ? files.read(path) : std::nullopt;
}

// The first of `effects` is that on their file.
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
    effects.push_back({.subject = Subject::block,
                       .place = effects.front().place,
                       .name = block.name,
                       .before = state_of(former.content),
                       .after = state_of(wanted.content),
                       .detail = former.comment,
                       .secret = effects.front().secret});
  }
}

// What a file or folder of that type will have, once it is given `permissions`.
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

// A file that is taken back whole takes its blocks along, and the ledger must hear of those.
void add_changed_blocks(Effects& effects, const std::optional<std::string>& text, const Job& job) {
  const auto old = small_text(job.files, effects.front().place, k_edited);
  std::vector<Block> blocks;
  std::set<std::string> names;
  for (const auto& each : {old, text}) {
    std::ranges::copy_if(blocks_in(each.value_or("")), std::back_inserter(blocks),
                         [&](const Block& block) { return names.insert(block.name).second; });
  }
  Problems stray_markers;
  stray_markers.attempt({}, [&] {
    const BlockFile old_file(old.value_or(""));
    const BlockFile new_file(text.value_or(""));
    std::erase_if(blocks, [&](const Block& block) {
      return old_file.find(block).value_or(block).content ==
             new_file.find(block).value_or(block).content;
    });
    effects.front().in_part = old && text && !blocks.empty() &&
                              without_blocks(*old, blocks) == without_blocks(*text, blocks);
  });
  if (stray_markers.size() == 0) {
    add_blocks(effects, blocks, old.value_or(""), text.value_or(""), job);
  }
}

InstalledPackage package_in(const PackageDatabase& database, const std::string& name) {
  const InstalledPackage* found = database.find(name);
  return found != nullptr ? *found : InstalledPackage{database.canonical(name)};
}

}  // namespace

void record_intent(Effects effects, const Job& job) {
  for (auto& effect : effects) {
    if (effect.subject != Subject::package && effect.subject != Subject::hold) {
      effect.component = job.step.component;
    }
  }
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
    add_changed_blocks(effects, small_text(host::Files(), backup->file, k_edited), job);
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
  Effects effects{{.subject = Subject::variable,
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
    effects.push_back({.subject = Subject::list_entry,
                       .name = effect_name(edit) + " " + folder,
                       .before = state_in(edit.before),
                       .after = state_in(edit.after)});
  }
  record_intent(effects, job);
}

void record_workplace(const Path& folder, const Job& job) {
  record_intent({{.subject = Subject::workplace, .place = job.files.resolve(folder)}}, job);
}

void PackageRecorder::add(Effects& effects, const InstalledPackage& after) {
  const InstalledPackage before = package_in(m_before, after.name);
  const PackageRequest* request = request_for(after.name, m_transaction, m_before);
  const PackageRequest* leader = request != nullptr ? request : set_of(after.name, m_transaction);
  const auto add_one = [&](Subject subject, const std::string& from, const std::string& to) {
    Effect effect{.subject = subject,
                  .name = after.name,
                  .before = from,
                  .after = to,
                  .component = leader != nullptr ? leader->component : "",
                  .asked_for = request != nullptr};
    if (subject == Subject::package && request != nullptr && request->file) {
      effect.detail = request->file->sha256.hex();
    }
    if (std::exchange(m_recorded.emplace(effect.key(), from).first->second, to) != to) {
      effects.push_back(effect);
    }
  };
  add_one(Subject::package, before.unpacked ? before.version : "",
          after.unpacked ? after.version : "");
  add_one(Subject::hold, state_if(before.held), state_if(after.held));
  add_one(Subject::automatic, state_if(before.unpacked && before.automatic),
          state_if(after.unpacked && after.automatic));
}

void PackageRecorder::expect(const std::vector<PackageChange>& changes, const PackageWork& work) {
  std::map<std::string, InstalledPackage> expected;
  const auto package = [&](const std::string& name) -> InstalledPackage& {
    return expected.emplace(m_before.canonical(name), package_in(m_before, name)).first->second;
  };
  for (const auto& change : changes) {
    InstalledPackage& each = package(change.name);
    const bool is_asked_for = request_for(each.name, m_transaction, m_before) != nullptr;
    each.automatic =
        m_before.scheme() == Scheme::deb && !is_asked_for && (each.automatic || !each.unpacked);
    each.version = change.to;
    each.unpacked = !change.removes();
    each.held = false;
  }
  for (const auto& [names, mark, on] :
       {std::tuple{&work.hold, &InstalledPackage::held, true},
        std::tuple{&work.unhold, &InstalledPackage::held, false},
        std::tuple{&work.mark_automatic, &InstalledPackage::automatic, true},
        std::tuple{&work.mark_manual, &InstalledPackage::automatic, false}}) {
    for (const auto& name : *names) {
      package(name).*mark = on;
    }
  }
  Effects effects;
  for (const auto& entry : expected) {
    add(effects, entry.second);
  }
  record_intent(effects, m_job);
}

void PackageRecorder::settle() {
  const auto now = read_packages(m_job);
  Effects effects;
  for (const PackageDatabase* database : {&m_before, now.get()}) {
    for (const InstalledPackage* package : database->matching("*")) {
      add(effects, package_in(*now, package->name));
    }
  }
  record_intent(effects, m_job);
}

void record_packages(const Effect& sample, const Inventory& before, const Inventory& after,
                       const Strings& asked_for, const Job& job) {
  Inventory names = before;
  names.insert(after.begin(), after.end());
  Effects effects;
  for (const auto& entry : names) {
    Effect effect = sample;
    effect.name = entry.first;
    effect.before = state_in(before, effect.name);
    effect.after = state_in(after, effect.name);
    effect.asked_for = includes(asked_for, effect.name);
    if (effect.before != effect.after) {
      effects.push_back(effect);
    }
  }
  record_intent(effects, job);
}

}  // namespace provision
