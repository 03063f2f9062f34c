// These are the calls of SystemDisk that only look.

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <ratio>

#include "host/posix/attributes.hpp"
#include "host/posix/identity.hpp"
#include "host/posix/walk.hpp"
#include "host/system_disk.hpp"

namespace provision::host {
namespace {

FileType type_of(mode_t mode) {
  switch (mode & S_IFMT) {
    case S_IFREG:
      return FileType::regular;
    case S_IFDIR:
      return FileType::directory;
    case S_IFLNK:
      return FileType::link;
    default:
      return FileType::other;
  }
}

uint64_t nanoseconds(const timespec& time) {
  return (static_cast<uint64_t>(time.tv_sec) * std::nano::den) +
         static_cast<uint64_t>(time.tv_nsec);
}

FileState state_from(const struct stat& status) {
  return {.type = type_of(status.st_mode),
          .mode = {status.st_mode & ALLPERMS},
          .uid = status.st_uid,
          .gid = status.st_gid,
          .size = static_cast<uint64_t>(status.st_size),
          .modified = status.st_mtime,
          .names = status.st_nlink,
          .device = status.st_dev,
          .inode = status.st_ino,
          .changed = nanoseconds(status.st_ctim),
          .written = nanoseconds(status.st_mtim)};
}

FileState state_at(const Descriptor& folder, const std::string& name, const FileStatus& status,
                   const Attempt& attempt) {
  FileState state = state_from(status);
  if (state.type == FileType::link) {
    auto target = read_link(folder, name);
    if (!target) {
      attempt.fail(errno);
    }
    state.link_target = std::move(*target);
  }
  return state;
}

std::string_view folder_part(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

// Paths that lie side by side share one lookup of their folder. What cannot be seen is left
// missing.
std::vector<FileState> states_below(const Descriptor& top, const Strings& paths,
                                    const Attempt& attempt) {
  constexpr size_t k_worth_opening = 3;
  std::vector<FileState> states(paths.size());
  for (size_t i = 0; i < paths.size();) {
    const std::string folder(folder_part(paths[i]));
    size_t end = i + 1;
    while (end < paths.size() && folder_part(paths[end]) == folder) {
      ++end;
    }
    const Descriptor shared(end - i < k_worth_opening || folder.empty()
                                ? -1
                                : openat(top.get(), folder.c_str(), O_PATH | O_CLOEXEC));
    const Descriptor& start = shared.is_open() ? shared : top;
    for (; i < end; ++i) {
      const std::string name = paths[i].substr(shared.is_open() ? folder.size() : 0);
      FileStatus status{};
      if (!paths[i].starts_with("..") &&
          fstatat(start.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
        best_effort([&] { states[i] = state_at(start, name, status, attempt); });
      }
    }
  }
  return states;
}

std::optional<FileStatus> status_at(const Descriptor& root, const Path& path, Last last,
                                    const Attempt& attempt) {
  const auto direct = reach_directly(root, path, last);
  if (!direct) {
    return walk(root, path, last).status(attempt);
  }
  return direct->is_open() ? std::optional(status_of(*direct, attempt)) : std::nullopt;
}

std::optional<ReadableFile> open_to_read(const Descriptor& root, bool is_tree, const User* user,
                                         const Path& path, const Attempt& attempt) {
  const ActingAs acting(user);
  if (auto file = is_tree ? std::nullopt : open_directly(root, path)) {
    return file;
  }
  const auto place = walk_if_there(root, path, Last::follow);
  auto file = place ? place->open_regular(O_RDONLY, attempt) : std::nullopt;
  return file ? std::optional(ReadableFile{std::move(*file)}) : std::nullopt;
}

Place nearest_folder(const Descriptor& root, const User* user, const Path& path) {
  const ActingAs acting(user);
  return walk(root, path, Last::enter);
}

class FileOnDisk final : public OpenFile {
 public:
  FileOnDisk(Descriptor file, Attempt attempt)
      : m_file(std::move(file)),
        m_attempt(std::move(attempt)),
        m_size(static_cast<uint64_t>(status_of(m_file, m_attempt).st_size)) {}

  [[nodiscard]] uint64_t size() const override { return m_size; }

  [[nodiscard]] std::string read(uint64_t offset, size_t count) const override {
    std::string bytes(std::min<uint64_t>(count, m_size - std::min(offset, m_size)), '\0');
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t got = TEMP_FAILURE_RETRY(pread(m_file.get(), &bytes[done], bytes.size() - done,
                                                   static_cast<off_t>(offset + done)));
      m_attempt.check(got);
      done += static_cast<size_t>(got);
      bytes.resize(got == 0 ? done : bytes.size());
    }
    return bytes;
  }

 private:
  Descriptor m_file;
  Attempt m_attempt;
  uint64_t m_size;
};

}  // namespace

SystemDisk::SystemDisk(const Path& root) {
  const Attempt attempt("open the folder", root);
  Descriptor folder(::open("/", O_PATH | O_DIRECTORY | O_CLOEXEC));
  attempt.check(folder.get());
  if (!root.is_root()) {
    Place place = walk(folder, root, Last::enter);
    if (place.obstacle != 0) {
      attempt.fail(place.obstacle);
    }
    folder = std::move(place.folder);
  }
  m_root = std::make_shared<const Root>(Root{std::move(folder), !root.is_root()});
}

std::shared_ptr<const Disk> SystemDisk::as(const User& user) const {
  const uid_t own = geteuid();
  if (user.uid != own && own != 0) {
    Attempt("act as the user " + user.name)
        .fail("only root can", "run this as that user or as root");
  }
  auto disk = std::make_shared<SystemDisk>(*this);
  disk->m_user = user.uid == own ? nullptr : std::make_shared<const User>(user);
  return disk;
}

FileState SystemDisk::inspect(const Path& path) const {
  const Attempt attempt("inspect", path);
  const ActingAs acting(m_user.get());
  if (const auto direct = reach_directly(m_root->folder, path, Last::keep)) {
    return direct->is_open() ? state_at(*direct, "", status_of(*direct, attempt), attempt)
                             : FileState{};
  }
  const Place place = walk(m_root->folder, path, Last::keep);
  const auto status = place.status(attempt);
  return status ? state_at(place.folder, place.name, *status, attempt) : FileState{};
}

FileState SystemDisk::follow(const Path& path) const {
  {
    const ActingAs acting(m_user.get());
    if (const auto direct = reach_directly(m_root->folder, path, Last::follow)) {
      return direct->is_open() ? state_from(status_of(*direct, Attempt("inspect", path)))
                               : FileState{};
    }
  }
  return Disk::follow(path);
}

// Only one walk is needed, except in a tree, whose links the kernel would follow out of it.
std::vector<FileState> SystemDisk::inspect_each(const Path& top, const Strings& paths) const {
  std::vector<FileState> states(paths.size());
  {
    const ActingAs acting(m_user.get());
    const Place place = walk(m_root->folder, top, Last::enter);
    if (place.obstacle == 0 && !m_root->is_tree) {
      states = states_below(place.folder, paths, Attempt("inspect", top));
    }
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!states[i].exists()) {
      states[i] = inspect(top / paths[i]);
    }
  }
  return states;
}

ExtendedAttributes SystemDisk::extended_attributes(const Path& path) const {
  const Attempt attempt("read the attributes of", path);
  const ActingAs acting(m_user.get());
  const Place place = walk(m_root->folder, path, Last::keep);
  const auto status = place.status(attempt);
  if (!status || (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))) {
    return {};
  }
  return readable_attributes(open_for_attributes(place.folder, place.name));
}

std::optional<Stamp> SystemDisk::stamp_of(const Path& path) const {
  const ActingAs acting(m_user.get());
  const auto status = status_at(m_root->folder, path, Last::follow, Attempt("read", path));
  if (!status || !S_ISREG(status->st_mode) ||
      static_cast<uint64_t>(status->st_size) < KnownHashes::k_smallest) {
    return std::nullopt;
  }
  return Stamp{status->st_ino, static_cast<uint64_t>(status->st_size), nanoseconds(status->st_mtim),
               nanoseconds(status->st_ctim)};
}

Path SystemDisk::resolve(const Path& path) const {
  const ActingAs acting(m_user.get());
  if (reach_directly(m_root->folder, path, Last::follow)) {
    return path;
  }
  const Place place = walk(m_root->folder, path, Last::follow);
  static_cast<void>(place.was_reached(Attempt("resolve", path)));
  return place.resolved;
}

std::optional<std::string> SystemDisk::read_start(const Path& path, size_t limit) const {
  const Attempt attempt("read", path);
  const auto file = open_to_read(m_root->folder, m_root->is_tree, m_user.get(), path, attempt);
  if (!file) {
    return std::nullopt;
  }
  return read_text(file->descriptor, limit, attempt, file->size);
}

std::unique_ptr<OpenFile> SystemDisk::open(const Path& path) const {
  const Attempt attempt("read", path);
  auto file = open_to_read(m_root->folder, m_root->is_tree, m_user.get(), path, attempt);
  return file ? std::make_unique<FileOnDisk>(std::move(file->descriptor), attempt) : nullptr;
}

void SystemDisk::stream(const Path& path, const ByteSink& sink) const {
  const Attempt attempt("read", path);
  const auto file = open_to_read(m_root->folder, m_root->is_tree, m_user.get(), path, attempt);
  if (!file) {
    attempt.fail(ENOENT);
  }
  read_up_to(file->descriptor.get(), SIZE_MAX, sink, attempt);
}

Strings SystemDisk::list(const Path& folder) const {
  const Attempt attempt("list", folder);
  const ActingAs acting(m_user.get());
  const auto place = walk_if_there(m_root->folder, folder, Last::enter);
  return place && place->was_reached(attempt) ? names_in(place->folder, attempt) : Strings{};
}

bool SystemDisk::may_write_in(const Path& folder) const {
  const Place place = nearest_folder(m_root->folder, m_user.get(), folder);
  if (place.obstacle == EACCES || place.obstacle == ENOTDIR) {
    return false;
  }
  static_cast<void>(place.was_reached(Attempt("inspect", folder)));
  return may_make_files_in(place.folder, m_user.get());
}

uint64_t SystemDisk::free_space(const Path& folder) const {
  const Attempt attempt("measure the free space in", folder);
  const Place place = nearest_folder(m_root->folder, m_user.get(), folder);
  if (place.obstacle != EACCES) {
    static_cast<void>(place.was_reached(attempt));
  }
  // Before Linux 3.12, fstatvfs() rejects an O_PATH handle.
  const Descriptor readable = open_in(place.folder, ".", O_RDONLY | O_DIRECTORY);
  struct statvfs space {};
  attempt.check(fstatvfs((readable.is_open() ? readable : place.folder).get(), &space));
  return uint64_t{space.f_bavail} * space.f_frsize;
}

}  // namespace provision::host
