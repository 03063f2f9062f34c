#include "host/posix/attributes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>

#include "host/posix/identity.hpp"

namespace provision::host {
namespace {

constexpr const char* k_acl = "system.posix_acl_access";

// The way to a file that could only be opened with O_PATH, which the f*() calls reject.
std::string proc_name(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

// Set-id bits are not handed on to another owner, as with chown(1).
Mode kept_mode(const FileStatus& status, const Permissions& wanted) {
  uint32_t bits = status.st_mode & ALLPERMS;
  const bool changes_hands = wanted.uid.value_or(status.st_uid) != status.st_uid ||
                             wanted.gid.value_or(status.st_gid) != status.st_gid;
  if (changes_hands && !S_ISDIR(status.st_mode)) {
    bits &= ~static_cast<uint32_t>(S_ISUID | S_ISGID);
  }
  return {bits};
}

void change_owner(const Descriptor& file, const Permissions& wanted, const Attempt& attempt) {
  const FileStatus status = status_of(file, attempt);
  const uid_t uid = wanted.uid.value_or(status.st_uid);
  const gid_t gid = wanted.gid.value_or(status.st_gid);
  if ((uid == status.st_uid && gid == status.st_gid) ||
      fchownat(file.get(), "", uid, gid, AT_EMPTY_PATH) == 0) {
    return;
  }
  if (errno != EPERM) {
    attempt.fail(errno);
  }
  attempt.fail(
      fmt::format("it must belong to user {} and group {}, which only root can arrange", uid, gid),
      "run this as root");
}

void change_mode(const Descriptor& file, Mode mode, const Attempt& attempt) {
  const FileStatus status = status_of(file, attempt);
  if (S_ISLNK(status.st_mode) || (status.st_mode & ALLPERMS) == mode.bits) {
    return;
  }
  const int result = fchmod(file.get(), mode.bits);
  attempt.check(result < 0 && errno == EBADF ? chmod(proc_name(file).c_str(), mode.bits) : result);
}

Strings attribute_names(const Descriptor& file, const Attempt& attempt) {
  std::string names(XATTR_LIST_MAX, '\0');
  ssize_t size = flistxattr(file.get(), names.data(), names.size());
  if (size < 0 && errno == EBADF) {
    size = listxattr(proc_name(file).c_str(), names.data(), names.size());
  }
  if (size == 0 || (size < 0 && errno == ENOTSUP)) {
    return {};
  }
  attempt.check(size);
  return split({names.data(), static_cast<size_t>(size) - 1}, '\0');
}

void copy_attribute(const Descriptor& from, const Descriptor& to, const std::string& name,
                    const Attempt& attempt) {
  std::string value(XATTR_SIZE_MAX, '\0');
  ssize_t size = fgetxattr(from.get(), name.c_str(), value.data(), value.size());
  if (size < 0 && errno == EBADF) {
    size = getxattr(proc_name(from).c_str(), name.c_str(), value.data(), value.size());
  }
  const bool copied = size >= 0 && fsetxattr(to.get(), name.c_str(), value.data(),
                                             static_cast<size_t>(size), 0) == 0;
  // Where a security module forbids setting a label, it has given the new file one of its own.
  if (!copied && errno != ENOTSUP && !name.starts_with("security.")) {
    attempt.fail("its attribute " + name + " cannot be kept");
  }
}

void copy_attributes(const Descriptor& from, const Descriptor& to, const Attempt& attempt) {
  const Strings names = attribute_names(from, attempt);
  for (const auto& name : names) {
    const bool describes_content = name == "security.ima" || name == "security.evm";
    if (name != k_acl && !describes_content) {
      copy_attribute(from, to, name, attempt);
    }
  }
  // The ACL comes last, as it may take away the right to set the others.
  if (includes(names, k_acl)) {
    copy_attribute(from, to, k_acl, attempt);
  } else if (includes(attribute_names(to, attempt), k_acl)) {
    attempt.check(fremovexattr(to.get(), k_acl));  // It came from the folder's default ACL.
  }
}

// The user, if that is enough: root has no rights in a home folder on NFS. Else null, for root.
const User* finisher(const Descriptor& made, const Permissions& wanted, const User* user,
                     const Attempt& attempt) {
  if (user == nullptr) {
    return nullptr;
  }
  const FileStatus status = status_of(made, attempt);
  const gid_t gid = wanted.gid.value_or(status.st_gid);
  const bool needs_group =
      gid != status.st_gid || (wanted.mode.value_or(Mode{}).bits & S_ISGID) != 0;
  const bool has_group = gid == user->gid || includes(user->groups, gid);
  if (wanted.uid.value_or(user->uid) == user->uid && (has_group || !needs_group)) {
    return user;
  }
  // A folder or link is opened after it is made, so the user could have swapped it.
  if (status.st_uid != user->uid) {
    attempt.fail("something else took its place");
  }
  return nullptr;
}

}  // namespace

Descriptor open_for_attributes(const Descriptor& folder, const std::string& name) {
  Descriptor handle = open_in(folder, name, O_PATH);
  FileStatus status{};
  if (handle.is_open() && fstat(handle.get(), &status) == 0 &&
      (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
    // A full descriptor also works where /proc is not mounted.
    if (Descriptor readable = open_in(folder, name, O_RDONLY); readable.is_open()) {
      return readable;
    }
  }
  return handle;
}

void apply_permissions(const Descriptor& file, const Permissions& wanted, const Attempt& attempt) {
  const Mode mode = wanted.mode.value_or(kept_mode(status_of(file, attempt), wanted));
  change_owner(file, wanted, attempt);  // First, as it clears set-id bits.
  change_mode(file, mode, attempt);
}

void finish_new(const Descriptor& made, const Permissions& wanted, const User* user,
                const Attempt& attempt) {
  const ActingAs acting(finisher(made, wanted, user, attempt));
  apply_permissions(made, wanted, attempt);
}

void finish_replacement(const Descriptor& made, const Descriptor& old, const Permissions& wanted,
                        const User* user, const Attempt& attempt) {
  const FileStatus status = status_of(old, attempt);
  const Mode mode = wanted.mode.value_or(kept_mode(status, wanted));
  const Permissions all{mode, wanted.uid.value_or(status.st_uid),
                        wanted.gid.value_or(status.st_gid)};
  const ActingAs acting(finisher(made, all, user, attempt));
  change_owner(made, all, attempt);
  copy_attributes(old, made, attempt);
  change_mode(made, mode, attempt);
}

}  // namespace provision::host
