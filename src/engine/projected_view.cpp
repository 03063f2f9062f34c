#include "engine/projected_view.hpp"

#include <fmt/core.h>

#include <set>

#include "util/limits.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

constexpr std::string_view k_file_digest = "sha256:";

void stamp_tree(Sha256Stream& stamp, const host::FileView& files, const Path& path) {
  stamp.update(path.str() + '\0');
  try {
    const FileState state = files.inspect(path);
    if (state.type != FileType::directory) {
      stamp.update(
          fmt::format("{} {} {} {}", state.inode, state.size, state.modified, state.changed));
      return;
    }
    for (const auto& name : files.list(path)) {
      if (name != "__pycache__") {
        stamp_tree(stamp, files, path / name);
      }
    }
  } catch (const Error&) {
    stamp.update("unreadable");
  }
}

}  // namespace

const ProjectedFile* ProjectedView::find(const Path& located) const {
  static const ProjectedFile k_missing;
  for (Path path = located; !m_files.empty() && !path.is_root(); path = path.parent()) {
    if (const auto found = m_files.find(path); found != m_files.end()) {
      return path == located ? &found->second : &k_missing;
    }
  }
  return nullptr;
}

FileState ProjectedView::state_of(const Path& located) const {
  const ProjectedFile* file = find(located);
  return file != nullptr ? file->state : m_disk.inspect(located);
}

Path ProjectedView::locate(const Path& path) const {
  return resolve(path.parent()) / path.name();
}

FileState ProjectedView::inspect(const Path& path) const {
  return m_files.empty() ? m_disk.inspect(path) : state_of(locate(path));
}

Path ProjectedView::resolve(const Path& path) const {
  constexpr int k_most_links = 40;
  if (m_files.empty()) {
    return m_disk.resolve(path);
  }
  Path done = path.root();
  Strings left = path.parts();
  for (int links = 0; !left.empty();) {
    const Path next = done / left.front();
    left.erase(left.begin());
    FileState state = state_of(next);
    if (state.type != FileType::link) {
      done = next;
      continue;
    }
    // The disk judges whether a user's link may be followed, and its answer is the one to use.
    if (state.uid != 0 && !done.is_windows() && find(next) == nullptr) {
      const Path end = m_disk.resolve(next);
      state.link_target = find(done / state.link_target) != nullptr ? state.link_target : end.str();
    }
    if (++links > k_most_links) {
      throw Error(path.str() + " leads through a loop of links");
    }
    // Windows resolves ".." in a link from the text alone.
    const bool by_text = done.is_windows();
    const Strings parts =
        by_text ? (done / state.link_target).parts() : split(state.link_target, '/');
    left.insert(left.begin(), parts.begin(), parts.end());
    if (by_text || state.link_target.starts_with('/')) {
      done = (done / state.link_target).root();
    }
  }
  return done;
}

std::optional<std::string> ProjectedView::read_start(const Path& path, size_t limit) const {
  const Path real = m_files.empty() ? path : resolve(path);
  const ProjectedFile* file = find(real);
  if (file == nullptr) {
    return m_disk.read_start(real, limit);
  }
  if (file->state.type != FileType::regular) {
    return std::nullopt;
  }
  return file->content.value_or("").substr(0, limit);
}

Sha256 ProjectedView::hash(const Path& path) const {
  const Path real = m_files.empty() ? path : resolve(path);
  const ProjectedFile* file = find(real);
  if (file == nullptr) {
    return m_disk.hash(real);
  }
  return file->hash ? *file->hash : Sha256::of(file->content.value_or(""));
}

ExtendedAttributes ProjectedView::extended_attributes(const Path& path) const {
  const Path located = locate(path);
  return find(located) == nullptr ? m_disk.extended_attributes(located) : ExtendedAttributes{};
}

Strings ProjectedView::list(const Path& folder) const {
  if (m_files.empty()) {
    return m_disk.list(folder);
  }
  const Path real = resolve(folder);
  const Strings on_disk = find(real) == nullptr ? m_disk.list(real) : Strings{};
  std::set<std::string> names(on_disk.begin(), on_disk.end());
  const auto starts_alike = [&](const Path& path) {
    const std::string start = path.str().substr(0, real.str().size());
    return real.is_windows() ? fold_case(start) == fold_case(real.str()) : start == real.str();
  };
  for (auto each = m_files.upper_bound(real); each != m_files.end() && starts_alike(each->first);
       ++each) {
    if (each->first.parent() != real) {
      continue;
    }
    if (each->second.state.exists()) {
      names.insert(each->first.name());
    } else {
      names.erase(each->first.name());
    }
  }
  return {names.begin(), names.end()};
}

bool ProjectedView::may_write_in(const Path& folder) const {
  // The right to write in a planned folder was checked when that folder was planned.
  const Path real = resolve(folder);
  for (Path path = real; !path.is_root(); path = path.parent()) {
    const auto found = m_files.find(path);
    if (found != m_files.end() && found->second.state.exists()) {
      return true;
    }
  }
  return m_disk.may_write_in(real);
}

uint64_t ProjectedView::free_space(const Path& folder) const {
  return m_disk.free_space(resolve(folder));
}

std::string digest_of(const Sha256& content) {
  return std::string(k_file_digest) + content.hex();
}

std::optional<Sha256> hash_in(std::string_view digest) {
  return digest.starts_with(k_file_digest)
             ? std::optional(Sha256::parse(digest.substr(k_file_digest.size())))
             : std::nullopt;
}

std::string digest_of(const host::FileView& files, const Path& path) {
  const FileState state = files.inspect(path);
  switch (state.type) {
    case FileType::missing:
      return k_missing_digest;
    case FileType::regular:
      return digest_of(files.hash(path));
    case FileType::link:
      return std::string(k_link_digest) + state.link_target;
    default:
      return state.type == FileType::directory ? k_folder_digest : "other";
  }
}

FileState full_state_of(const host::FileView& files, const Path& path) {
  FileState state = files.inspect(path);
  if (state.type == FileType::regular || state.type == FileType::directory) {
    state.extended = files.extended_attributes(path);
  }
  return state;
}

std::string permissions_text(const FileState& state) {
  std::string text = fmt::format("{} {}:{}", state.mode.str(), state.uid, state.gid);
  if (state.extended && state.extended->contains(k_access_acl)) {
    text += " " + Sha256::of(state.extended->at(k_access_acl)).hex().substr(0, 16);
  }
  return text;
}

std::string tree_stamp(const host::FileView& files, const Path& path) {
  Sha256Stream stamp;
  stamp_tree(stamp, files, path);
  return stamp.finish().hex();
}

std::optional<std::string> read_editable(const host::FileView& files, const Path& path) {
  limits::k_edited_size.require(files.follow(path).size, path.str() + ", as a file to edit,");
  return files.read(path);
}

}  // namespace provision
