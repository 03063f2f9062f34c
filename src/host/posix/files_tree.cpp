// These are the calls of SystemDisk that make folders, set permissions and remove.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "host/posix/attributes.hpp"
#include "host/posix/descriptor.hpp"
#include "host/posix/identity.hpp"
#include "host/posix/planted.hpp"
#include "host/posix/walk.hpp"
#include "host/system_disk.hpp"
#include "host/workers.hpp"
#include "util/error.hpp"

namespace provision::host {
namespace {

// Takes the folder away again if it cannot have its permissions, so that no later run keeps it.
void finish_folder(const Descriptor& parent, const std::string& name, Permissions wanted,
                   const User* user, const Attempt& attempt) {
  try {
    Descriptor folder;
    {
      const ActingAs acting(user);
      folder = open_for_attributes(parent, name);
    }
    attempt.check(folder.get());
    const mode_t mode = status_of(folder, attempt).st_mode;
    if (!S_ISDIR(mode)) {
      attempt.fail("something else took its place");
    }
    wanted.mode = wanted.mode.value_or(Mode{k_folder_mode.bits | (mode & S_ISGID)});
    finish_new(folder, wanted, user, attempt);
  } catch (const Error&) {
    const ActingAs acting(user);
    unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR);
    throw;
  }
}

bool is_folder(const Descriptor& root, const User* user, const Path& path) {
  const ActingAs acting(user);
  return walk(root, path, Last::enter).was_reached(Attempt("make the folder", path));
}

void make_folder(const Descriptor& root, const User* user, const Path& path,
                 const Permissions& permissions) {
  const Attempt attempt("make the folder", path);
  Place place;
  {
    const ActingAs acting(user);
    place = walk(root, path, Last::keep);
    place.require(attempt);
    // Under the usual umask the mode is right at once, even if the run is killed here.
    const mode_t mode = permissions.mode.value_or(k_folder_mode).bits;
    if (mkdirat(place.folder.get(), place.name.c_str(), mode) < 0) {
      if (errno != EEXIST) {
        attempt.fail(errno);
      }
      if (!is_folder(root, user, path)) {
        attempt.fail("a file or a broken link is in its place");
      }
      return;  // Another thread or process was faster.
    }
  }
  finish_folder(place.folder, place.name, permissions, user, attempt);
}

void remove_entry(const Descriptor& folder, const std::string& name, const Path& path);

void empty_folder(const Descriptor& parent, const std::string& name, const Path& path) {
  const Attempt attempt("remove", path);
  const Descriptor folder = open_in(parent, name, O_PATH | O_DIRECTORY);
  attempt.check(folder.get());
  const FileStatus status = status_of(folder, attempt);
  if (status.st_dev != status_of(parent, attempt).st_dev) {
    attempt.fail("it is another file system");
  }
  if ((status.st_mode & S_IRWXU) != S_IRWXU) {
    const Mode unlocked{(status.st_mode & ALLPERMS) | S_IRWXU};
    apply_permissions(open_for_attributes(parent, name), {.mode = unlocked}, attempt);
  }
  for (const auto& entry : names_in(folder, attempt)) {
    remove_entry(folder, entry, path / entry);
  }
}

// Returns 0 or an errno.
int unlink_entry(const Descriptor& folder, const std::string& name) {
  const bool removed = unlinkat(folder.get(), name.c_str(), 0) == 0 ||
                       (errno == EISDIR && unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR) == 0);
  return removed || errno == ENOENT ? 0 : errno;
}

// It tries to remove a folder before entering it, which reveals a mount point, even a bind mount.
void remove_entry(const Descriptor& folder, const std::string& name, const Path& path) {
  int code = unlink_entry(folder, name);
  if (code == ENOTEMPTY || code == EEXIST) {
    empty_folder(folder, name, path);
    code = unlink_entry(folder, name);
  }
  if (code == EBUSY) {
    Attempt("remove", path).fail("it is a mount point, or is in use", "unmount it first");
  }
  if (code != 0) {
    Attempt("remove", path).fail(code);
  }
}

}  // namespace

void SystemDisk::make_folders(const Path& path, const Permissions& permissions) const {
  std::vector<Path> missing;
  for (Path folder = path; !is_folder(m_root->folder, m_user.get(), folder);
       folder = folder.parent()) {
    missing.insert(missing.begin(), folder);
  }
  for (const auto& folder : missing) {
    make_folder(m_root->folder, m_user.get(), folder, folder == path ? permissions : Permissions{});
  }
}

Path SystemDisk::make_unique_folder(const Path& parent, std::string_view prefix) const {
  const Attempt attempt("make a folder in", parent);
  if (contains(prefix, "/")) {
    attempt.fail("a name cannot hold '/'");
  }
  Place place;
  std::string name;
  {
    const ActingAs acting(m_user.get());
    place = walk(m_root->folder, parent, Last::enter);
    place.require(attempt);
    const auto make = [&](const std::string& candidate) {
      return mkdirat(place.folder.get(), candidate.c_str(), k_private_folder_mode.bits);
    };
    name = make_with_unique_name(prefix, make, attempt);
  }
  finish_folder(place.folder, name, {.mode = k_private_folder_mode}, m_user.get(), attempt);
  return parent / name;
}

void SystemDisk::set_permissions(const Path& path, const Permissions& permissions) const {
  const Attempt attempt("set the permissions of", path);
  FileStatus status{};
  {
    const ActingAs acting(m_user.get());
    const Place place = walk(m_root->folder, path, Last::keep);
    place.require(attempt);
    const Descriptor file = open_for_attributes(place.folder, place.name);
    attempt.check(file.get());
    status = status_of(file, attempt);
    if (is_planted_file(status, place.folder)) {
      refuse_planted_file(attempt);
    }
    if (!m_root->is_tree || !S_ISREG(status.st_mode) || status.st_nlink < 2) {
      apply_permissions(file, permissions, attempt);
      return;
    }
  }
  // Its other name may lie outside the tree, as after `cp -al`.
  const auto copy = begin_write(path, permissions);
  stream(path, [&](std::string_view data) { copy->write(data); });
  copy->commit(true, status.st_mtime);
}

void SystemDisk::remove(const Path& path) const {
  const Attempt attempt("remove", path);
  const ActingAs acting(m_user.get());
  const Place place = walk(m_root->folder, path, Last::keep);
  // Looking first keeps a missing file from being an error on a read-only file system.
  if (place.status(attempt)) {
    if (const int code = unlink_entry(place.folder, place.name); code != 0) {
      attempt.fail(code);
    }
  }
}

void SystemDisk::remove_tree(const Path& path) const {
  const Attempt attempt("remove", path);
  if (path.is_root()) {
    attempt.fail("it is the root folder");
  }
  const ActingAs acting(m_user.get());
  const Place place = walk(m_root->folder, path, Last::keep);
  if (place.status(attempt)) {
    remove_entry(place.folder, place.name, path);
  }
}

void SystemDisk::sync(const Path& path) const {
  const Attempt attempt("flush the disk that holds", path);
  const ActingAs acting(m_user.get());
  const Place place = walk(m_root->folder, path, Last::enter);
  static_cast<void>(place.was_reached(attempt));
  const Descriptor readable = open_in(place.folder, ".", O_RDONLY | O_DIRECTORY);
  const GivingWay waiting;
  if (readable.is_open()) {
    attempt.check(syncfs(readable.get()));
  } else {
    ::sync();
  }
}

}  // namespace provision::host
