#include "engine/files/file_planner.hpp"

#include <fmt/core.h>

#include "engine/files/hard_links.hpp"
#include "engine/files/privacy.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

std::string_view describe(FileType type) {
  switch (type) {
    case FileType::regular:
      return "a file";
    case FileType::directory:
      return "a folder";
    case FileType::link:
      return "a symbolic link";
    default:
      return "a device, pipe or socket";
  }
}

std::string preview_of(Strings names) {
  constexpr size_t k_most = 10;
  const size_t count = names.size();
  names.resize(std::min(count, k_most));
  return join(names, ", ") + (count > k_most ? fmt::format(" and {} more", count - k_most) : "");
}

// The projection leaves out changes of attributes.
bool gets_other_attributes(const Path& path, const Attributes& wanted,
                           std::span<const Step> steps) {
  const auto clash = [](const auto& one, const auto& other) {
    return one && other && one != other;
  };
  return std::ranges::any_of(steps, [&](const Step& step) {
    return std::ranges::any_of(step.operations, [&](const Operation& operation) {
      const auto* set = std::get_if<SetAttributes>(&operation);
      return set != nullptr && set->path == path &&
             (clash(set->attributes.mode, wanted.mode) ||
              clash(set->attributes.owner, wanted.owner) ||
              clash(set->attributes.group, wanted.group));
    });
  });
}

// Puts the number that an earlier step will give an account in the place of its name.
void foresee_number(std::optional<std::string>& name, const char* what,
                    const std::map<std::string, std::string>& numbers, Step& step) {
  const auto planned = name ? numbers.find(*name) : numbers.end();
  if (planned != numbers.end() && planned->second.empty()) {
    step.open_because = fmt::format("the {} '{}' has no number yet", what, planned->first);
    name.reset();
  } else if (planned != numbers.end()) {
    name = planned->second;
  }
}

}  // namespace

void FilePlanner::want(const MakeFolder& desired) {
  const Path path = m_files.resolve(desired.path);
  const FileState state = m_files.inspect(path);
  name(path);
  if (state.type == FileType::directory) {
    want_attributes(path, state, desired.attributes);
    return;
  }
  if (state.exists()) {
    report_obstacle(desired.path, state, "a folder");
    return;
  }
  m_step.found(Action::create, shown(desired.path) + " is missing");
  make_folders(path.parent());
  touch(desired.path);
  touch(path);
  m_step.operations.emplace_back(MakeFolder{path, desired.attributes});
  project(path,
          {new_state(FileType::directory, k_folder_mode, permissions_of(desired.attributes))});
}

void FilePlanner::want(const MakeLink& desired) {
  const FileState state = m_files.inspect(desired.path);
  name(m_files.locate(desired.path));
  if (state.type == FileType::link && state.link_target == desired.target) {
    return;
  }
  if (state.type == FileType::link) {
    m_step.found(Action::change,
                 fmt::format("{} leads to {}", shown(desired.path), state.link_target));
  } else if (state.type == FileType::regular && desired.replace_file) {
    m_step.found(Action::change, shown(desired.path) + " is a file");
    show_change(desired.path, state, {});
  } else if (state.exists()) {
    report_obstacle(desired.path, state, "a link",
                    state.type == FileType::regular ? "add `force: true` to replace it" : "");
    return;
  } else {
    m_step.found(Action::create, shown(desired.path) + " is missing");
  }
  make_folders(m_files.resolve(desired.path.parent()));
  touch(desired.path);
  m_step.operations.emplace_back(desired);
  project(desired.path, {{.type = FileType::link, .link_target = desired.target}});
}

void FilePlanner::want(const RemovePath& desired) {
  using Extent = RemovePath::Extent;
  const FileState state = m_files.inspect(desired.path);
  const bool is_folder = state.type == FileType::directory;
  const bool wants_folder =
      desired.extent == Extent::tree || desired.extent == Extent::empty_folder;
  RemovePath removal = desired;
  name(m_files.locate(desired.path));
  if (!state.exists()) {
    if (!m_context.projection.unknown_at(m_files.locate(desired.path))) {
      return;
    }
    m_step.found(Action::remove, "an earlier step may create " + shown(desired.path));
  } else if (desired.extent == Extent::link ? state.type != FileType::link
                                            : is_folder != wants_folder) {
    report_obstacle(
        desired.path, state,
        wants_folder ? "a folder" : (desired.extent == Extent::link ? "a link" : "a file"),
        "remove it with the kind of resource that fits it");
    return;
  } else if (is_folder && m_files.list(desired.path).empty()) {
    removal.extent = Extent::empty_folder;
  } else if (desired.extent == Extent::empty_folder) {
    return;
  }
  if (state.exists()) {
    m_step.found(Action::remove, shown(desired.path) + (state.type == FileType::link
                                                            ? " is a link to " + state.link_target
                                                            : " is there"));
  }
  if (removal.extent == Extent::tree) {
    m_step.destructive = true;
    m_step.reversible = false;
    if (m_context.depth == Depth::solve) {
      removal.seen = tree_stamp(m_context.machine.files(m_step.user), desired.path);
    }
    m_step.notes.push_back(fmt::format(
        "deletes {} and all in it, with no backup: {}", shown(desired.path),
        state.exists() ? preview_of(m_files.list(desired.path)) : "what earlier steps put there"));
  } else if (state.type == FileType::regular) {
    show_change(desired.path, state, {});
  }
  touch(desired.path);
  m_step.operations.emplace_back(removal);
  project(desired.path, {});
}

void FilePlanner::want(const SetAttributes& desired) {
  want_attributes(desired.path, m_files.inspect(desired.path), desired.attributes);
}

void FilePlanner::want_attributes(const Path& path, const FileState& state,
                                  const Attributes& attributes) {
  const bool was_exact = m_step.is_exact();
  const Permissions wanted = permissions_of(attributes);
  if (m_context.projection.mount_points.contains(path) &&
      (attributes.mode || attributes.owner || attributes.group)) {
    m_step.found(Action::change, shown(path) + " will be the top of another file system");
    m_step.open_because = "its mode and owner are not known before then";
    m_context.require_access(m_step, path);
    m_step.operations.emplace_back(SetAttributes{path, attributes});
    return;
  }
  if (wanted.met_by(state) && m_step.is_exact() == was_exact) {
    if (m_contested.contains(path) && gets_other_attributes(path, attributes, m_context.earlier)) {
      require_uncontested(path);
    }
    return;
  }
  require_uncontested(path);
  const host::Accounts& accounts = m_context.machine.accounts;
  m_step.found(Action::change,
               fmt::format("{} has mode {} and belongs to {}:{}", shown(path), state.mode.str(),
                           accounts.user_name(state.uid), accounts.group_name(state.gid)));
  const bool own = m_context.machine.is_in_home(path) && state.uid == m_step.user.uid;
  m_step.needs_root =
      m_step.needs_root || (m_step.user.is_root() ? !own : state.uid != m_step.user.uid);
  const bool on_a_copy = state.is_hard_linked() && is_among_packages(path, m_files);
  if (on_a_copy) {
    m_step.notes.push_back(shown(path) +
                           " is split from its hard links first: a package cache may share it");
  }
  m_step.operations.emplace_back(SetAttributes{path, attributes, on_a_copy});
}

void FilePlanner::make_folders(const Path& folder) {
  const FileState state = m_files.follow(folder);
  if (state.type == FileType::directory) {
    return;
  }
  if (state.exists()) {
    report_obstacle(folder, state, "a folder");
    return;
  }
  if (folder.is_root()) {
    throw Error("there is no drive or share " + folder.str(), "connect it, or name another path");
  }
  make_folders(folder.parent());
  m_context.require_access(m_step, folder.parent());
  // Folders in the home are the user's, also when root puts something of its own in them.
  const User& owner = m_context.machine.actor_for(folder);
  Attributes attributes;
  if (owner.uid != m_step.user.uid) {
    attributes = {std::nullopt, std::to_string(owner.uid), std::to_string(owner.gid)};
  }
  const Mode mode = implied_folder_mode(folder);
  if (mode != k_folder_mode) {
    attributes.mode = mode;
  }
  m_step.operations.emplace_back(MakeFolder{folder, attributes});
  project(folder, {{FileType::directory, mode, owner.uid, owner.gid}});
}

// Only root can leave a file with another owner, or with a group that the user is not in.
void FilePlanner::require_right_to_give(const Permissions& owner) {
  const User& user = m_step.user;
  const uint32_t gid = owner.gid.value_or(user.gid);
  const bool foreign =
      owner.uid.value_or(user.uid) != user.uid || (gid != user.gid && !includes(user.groups, gid));
  m_step.needs_root = m_step.needs_root || (foreign && !m_context.machine.is_preview);
}

Permissions FilePlanner::permissions_of(const Attributes& attributes) {
  Attributes known = attributes;
  foresee_number(known.owner, "user", m_context.projection.uids, m_step);
  foresee_number(known.group, "group", m_context.projection.gids, m_step);
  try {
    Permissions permissions = m_context.machine.permissions(known);
    require_right_to_give(permissions);
    return permissions;
  } catch (const Error& error) {
    if (m_context.projection.doubt_at(Path("/etc/passwd")).empty()) {
      throw;
    }
    m_step.open_because = std::string(error.what()) + " yet";
    return {attributes.mode};
  }
}

void FilePlanner::name(const Path& path, bool in_part) {
  Named& named = m_context.named;
  const auto has = [&](const Subject* subject) {
    return named.keys.contains(Effect::key_of(subject, path, ""));
  };
  if (!m_step.takes_back && (has(subjects::k_path) || (!in_part && has(subjects::k_block)))) {
    m_contested.insert(path);
  }
  named.paths.insert(path);
  named.add(in_part ? subjects::k_block : subjects::k_path, path);
}

void FilePlanner::require_uncontested(const Path& path) const {
  if (m_contested.contains(path)) {
    throw Error("an earlier resource wants " + shown(path) + " otherwise",
                "a link or an archive brings both to that path; leave it to one of them");
  }
}

void FilePlanner::touch(const Path& path) {
  const Machine& machine = m_context.machine;
  const Path located = m_files.locate(path);
  if (machine.is_in_home(path) && machine.target_user().uid != m_step.user.uid &&
      !m_files.resolve(path).is_within(m_files.resolve(machine.target_user().home))) {
    throw Error(
        fmt::format("{} leads out of the home, to {}", shown(path), m_files.resolve(path).str()),
        "root does not follow a user's link; name the real path if it is meant");
  }
  for (const auto& part : path.is_windows() ? path.parts() : Strings{}) {
    if (const std::string fault = windows_name_fault(part); !fault.empty()) {
      throw Error(fmt::format("'{}' {}", part, fault), "choose a name that Windows allows");
    }
  }
  require_uncontested(located);
  if (!m_touched.insert(located).second) {
    return;
  }
  m_context.require_access(m_step, located.parent());
  m_step.relies_on.push_back({located, digest_of(m_files, located)});
  if (m_step.is_exact()) {
    m_step.open_because = m_context.projection.doubt_at(located);
  }
}

void FilePlanner::project(const Path& path, ProjectedFile file) {
  const Path located = m_files.locate(path);
  auto& files = m_context.projection.files;
  if (!file.state.exists() && located.is_windows()) {
    std::erase_if(files, [&](const auto& each) { return each.first.is_within(located); });
  } else if (!file.state.exists()) {
    for (auto each = files.upper_bound(located);
         each != files.end() && each->first.str().starts_with(located.str());) {
      each = each->first.is_within(located) ? files.erase(each) : std::next(each);
    }
  }
  files[located] = std::move(file);
}

FileState FilePlanner::new_state(FileType type, Mode mode, const Permissions& permissions) const {
  return {type, permissions.mode.value_or(mode), permissions.uid.value_or(m_step.user.uid),
          permissions.gid.value_or(m_step.user.gid)};
}

void FilePlanner::report_obstacle(const Path& path, const FileState& state, std::string_view wanted,
                                  std::string hint) {
  const std::string fact =
      fmt::format("{} is {}, not {}", shown(path), describe(state.type), wanted);
  if (m_context.obstacles == Obstacles::refused) {
    throw Error(fact,
                hint.empty() ? "move it out of the way, or name another path" : std::move(hint));
  }
  m_step.found(Action::change, fact);
}

}  // namespace provision
