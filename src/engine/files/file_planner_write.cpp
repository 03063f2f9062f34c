// The part of FilePlanner that plans a file's content.

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "engine/files/hard_links.hpp"
#include "engine/files/privacy.hpp"
#include "util/diff.hpp"

namespace provision {
namespace {

constexpr uint64_t k_largest_diff = uint64_t{1} << 20U;

// `write` is null for a removal.
DiffStyle diff_style_for(const WriteFile* write, const FileState& state) {
  const auto quoting_of = [](Mode mode) {
    return mode.is_public() ? Quoting::cautious : Quoting::none;
  };
  const Quoting old_lines = state.exists() ? quoting_of(state.mode) : Quoting::cautious;
  // The lines around a block are the user's, and people keep their tokens there.
  if (write != nullptr && std::holds_alternative<BlockEdits>(write->content)) {
    return {.has_context = false, .old_lines = old_lines};
  }
  if (write != nullptr && std::holds_alternative<Backup>(write->content)) {
    return {false, old_lines, quoting_of(write->attributes.mode.value_or(state.mode))};
  }
  return {.old_lines = old_lines};
}

}  // namespace

void FilePlanner::want(const WriteFile& desired) {
  Path path = m_files.resolve(desired.path);
  FileState state = m_files.inspect(path);
  if (keeps_links(path, state)) {
    path = first_name_of(path, state);
    state = m_files.inspect(path);
  }
  name(path, std::holds_alternative<BlockEdits>(desired.content));
  if (const auto* edits = std::get_if<BlockEdits>(&desired.content)) {
    for (const auto& block : edits->blocks) {
      m_context.named.add(subjects::k_block, path, block.name);
    }
  }
  if (state.exists() && state.type != FileType::regular) {
    report_obstacle(desired.path, state, "a file");
    return;
  }
  auto wanted = content_of(desired, path);
  if (!wanted) {
    return;
  }
  const bool is_written = !state.exists() || wanted->hash != m_files.hash(path);
  const Attributes attributes = attributes_for(desired, state, is_written);
  if (!is_written) {
    want_attributes(path, state, attributes);
    return;
  }

  find_difference(desired, path, state);
  if (const auto* download = std::get_if<Download>(&desired.content)) {
    m_context.require_download(m_step, *download);
    wanted->state.size = m_step.downloads.back().size.value_or(0);
  }
  if (!desired.validate.empty()) {
    m_step.commands.push_back(desired.validate);
  }
  make_folders(path.parent());
  if (m_files.resolve(desired.path) == path) {
    touch(desired.path);
  }
  touch(path);
  if (desired.is_private) {
    m_step.notes.emplace_back("no diff is shown, since its source is private");
  } else {
    show_change(path, state, *wanted, &desired);
  }
  const uint64_t size = wanted->state.size;
  m_step.disk_bytes += size - std::min(state.size, size);
  if (state.exists()) {
    require_right_to_give({std::nullopt, state.uid, state.gid});
  }
  WriteFile write = desired;
  write.path = path;
  write.attributes = attributes;
  write.in_place = keeps_links(path, state);
  note_hard_links(write, state);
  wanted->state = new_state(FileType::regular, state.exists() ? state.mode : k_file_mode,
                            permissions_of(attributes));
  wanted->state.size = size;
  if (write.in_place) {
    wanted->state.names = state.names;
    wanted->state.device = state.device;
    wanted->state.inode = state.inode;
  }
  m_step.operations.emplace_back(std::move(write));
  project(path, *wanted);
}

bool FilePlanner::keeps_links(const Path& path, const FileState& state) const {
  return state.is_hard_linked() && !m_splits_links &&
         why_links_split(path, state, m_step.user, m_context).empty();
}

// Two resources may name two hard links of one file, as ~/.bashrc and ~/.zshrc can be.
Path FilePlanner::first_name_of(const Path& real, const FileState& state) {
  Path& first =
      m_context.projection.first_names.try_emplace({state.device, state.inode}, real).first->second;
  if (m_files.inspect(first).inode != state.inode) {
    first = real;  // An earlier step takes that name away.
  }
  return first;
}

Attributes FilePlanner::attributes_for(const WriteFile& desired, const FileState& state,
                                       bool is_written) {
  constexpr Mode k_program_mode{0755};
  Attributes attributes = desired.attributes;
  if (const auto mode = private_mode_for(desired, state, is_written, m_step, m_context.machine)) {
    attributes.mode = mode;
    if (!state.exists() || state.mode != *mode) {
      m_step.notes.push_back(
          fmt::format("makes {} private (mode {}), since {}", shown(desired.path), mode->str(),
                      desired.is_private ? "its source is private" : "it holds a secret"));
    }
  } else if (desired.is_program && !attributes.mode) {
    attributes.mode = k_program_mode;
  }
  return attributes;
}

void FilePlanner::find_difference(const WriteFile& desired, const Path& path,
                                  const FileState& state) {
  if (const auto* edits = std::get_if<BlockEdits>(&desired.content)) {
    Strings findings;
    Step actions;
    edited(path, m_files.read(path), *edits, [&](const Block& block, bool was_there) {
      const char* how = was_there ? "differs" : "is missing";
      findings.push_back(
          fmt::format("block '{}' {}", block.name, block.content ? how : "is there"));
      const Action action = was_there ? Action::change : Action::create;
      actions.found(block.content ? action : Action::remove, "");
    });
    m_step.found(actions.action, join(findings, ", "));
  } else {
    m_step.found(state.exists() ? Action::change : Action::create,
                 shown(desired.path) + (state.exists() ? " has other content" : " is missing"));
  }
  if (m_files.inspect(desired.path).type == FileType::link) {
    m_step.notes.push_back(fmt::format("{} stays a link to {}", shown(desired.path), shown(path)));
  }
}

void FilePlanner::note_hard_links(const WriteFile& write, const FileState& state) {
  if (!state.is_hard_linked() || m_splits_links) {
    return;
  }
  const std::string links = count_of(state.names - 1, "other hard link");
  m_step.notes.push_back(
      write.in_place
          ? fmt::format("{} is written in place, for itself and {}", shown(write.path), links)
          : fmt::format("{} is split from {}, and only it gets the new content: {}",
                        shown(write.path), links,
                        why_links_split(write.path, state, m_step.user, m_context)));
}

std::optional<ProjectedFile> FilePlanner::content_of(const WriteFile& desired, const Path& path) {
  if (const auto* download = std::get_if<Download>(&desired.content)) {
    return ProjectedFile{.hash = download->sha256};
  }
  if (const auto* backup = std::get_if<Backup>(&desired.content)) {
    const host::FileView& own = m_context.state.disk();
    const uint64_t size = own.inspect(backup->file).size;
    const bool is_read = m_shows_diffs && size <= k_largest_diff;
    return ProjectedFile{
        {.size = size}, is_read ? own.read(backup->file) : std::nullopt, backup->sha256};
  }
  std::optional<std::string> text;
  if (const auto* edits = std::get_if<BlockEdits>(&desired.content)) {
    const auto current = read_editable(m_files, path);
    text = edited(path, current, *edits);
    if (text && !current && !edits->create && !m_context.machine.is_preview &&
        m_context.projection.doubt_at(path).empty()) {
      throw Error(shown(desired.path) + " does not exist, and `create` is false",
                  "install what provides the file first, or remove `create: false`");
    }
  } else {
    text = std::get<std::string>(desired.content);
  }
  if (!text) {
    return std::nullopt;
  }
  return ProjectedFile{{.size = text->size()}, text, Sha256::of(*text)};
}

void FilePlanner::show_change(const Path& path, const FileState& state, const ProjectedFile& wanted,
                              const WriteFile* write) {
  const bool removal = !wanted.hash;
  if (!m_shows_diffs) {
    return;
  }
  if ((wanted.content || removal) && std::max(state.size, wanted.state.size) <= k_largest_diff) {
    m_step.diffs.push_back({path, unified_diff(path, m_files.read(path), wanted.content,
                                               diff_style_for(write, state))});
  } else if (state.exists()) {
    m_step.notes.push_back(fmt::format("{} {} ({}, {})", removal ? "deletes" : "replaces",
                                       shown(path), format_size(state.size),
                                       digest_of(m_files, path)));
  }
}

}  // namespace provision
