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

// This path reaches a file that could only be opened with O_PATH, which the f*() calls reject.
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

// Returns nothing, with the cause in errno, if the names cannot be listed.
std::optional<Strings> attribute_names(const Descriptor& file) {
  const auto list = [&](char* names, size_t room) {
    const ssize_t size = flistxattr(file.get(), names, room);
    return size < 0 && errno == EBADF ? listxattr(proc_name(file).c_str(), names, room) : size;
  };
  ssize_t size = list(nullptr, 0);
  std::string names(size > 0 ? XATTR_LIST_MAX : 0, '\0');
  size = size > 0 ? list(names.data(), names.size()) : size;
  if (size <= 0) {
    return size == 0 || errno == ENOTSUP ? std::optional(Strings{}) : std::nullopt;
  }
  return split({names.data(), static_cast<size_t>(size) - 1}, '\0');
}

std::optional<std::string> attribute_value(const Descriptor& file, const std::string& name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  ssize_t size = fgetxattr(file.get(), name.c_str(), value.data(), value.size());
  if (size < 0 && errno == EBADF) {
    size = getxattr(proc_name(file).c_str(), name.c_str(), value.data(), value.size());
  }
  return size < 0 ? std::nullopt : std::optional(value.substr(0, static_cast<size_t>(size)));
}

bool describes_content(const std::string& name) {
  return name == "security.ima" || name == "security.evm";
}

bool is_acl(const std::string& name) {
  return name == k_access_acl || name == k_default_acl;
}

void fail_to_keep(const std::string& name, const Attempt& attempt) {
  // Where a security module forbids setting a label, it has given the new file one of its own.
  if (errno != ENOTSUP && !name.starts_with("security.")) {
    attempt.fail("its attribute " + name + " cannot be kept");
  }
}

ExtendedAttributes all_attributes(const Descriptor& file, const Attempt& attempt) {
  const auto names = attribute_names(file);
  if (!names) {
    attempt.fail(errno);
  }
  ExtendedAttributes attributes;
  for (const auto& name : *names) {
    if (const auto value = describes_content(name) ? std::nullopt : attribute_value(file, name)) {
      attributes[name] = *value;
    } else if (!describes_content(name)) {
      fail_to_keep(name, attempt);
    }
  }
  return attributes;
}

void set_attributes(const Descriptor& file, const ExtendedAttributes& wanted,
                    const Attempt& attempt) {
  const ExtendedAttributes present = readable_attributes(file);
  // The ACLs come last, as they may take away the right to set the others.
  for (const bool acls : {false, true}) {
    for (const auto& [name, value] : wanted) {
      const bool is_there = present.contains(name) && present.at(name) == value;
      if (is_acl(name) == acls && !is_there &&
          fsetxattr(file.get(), name.c_str(), value.data(), value.size(), 0) != 0) {
        fail_to_keep(name, attempt);
      }
    }
  }
  for (const char* name : {k_access_acl, k_default_acl}) {
    if (present.contains(name) && !wanted.contains(name)) {
      attempt.check(fremovexattr(file.get(), name));  // It may come from the folder's default ACL.
    }
  }
}

// Returns `present` with the attributes of `wanted` added, and with only the ACLs of `wanted`.
ExtendedAttributes combined(ExtendedAttributes present,
                            const std::optional<ExtendedAttributes>& wanted) {
  if (wanted) {
    std::erase_if(present, [](const auto& each) { return is_acl(each.first); });
    present.insert(wanted->begin(), wanted->end());
  }
  return present;
}

// Returns the user if their rights are enough, since root has none in a home folder on NFS.
// Otherwise it returns null, which stands for root.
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

ExtendedAttributes readable_attributes(const Descriptor& file) {
  ExtendedAttributes attributes;
  for (const auto& name : attribute_names(file).value_or(Strings{})) {
    if (const auto value = describes_content(name) ? std::nullopt : attribute_value(file, name)) {
      attributes[name] = *value;
    }
  }
  return attributes;
}

void apply_permissions(const Descriptor& file, const Permissions& wanted, const Attempt& attempt) {
  const Mode mode = wanted.mode.value_or(kept_mode(status_of(file, attempt), wanted));
  change_owner(file, wanted, attempt);  // This comes first, since it clears set-id bits.
  if (wanted.extended) {
    set_attributes(file, combined(readable_attributes(file), wanted.extended), attempt);
  }
  change_mode(file, mode, attempt);
}

void finish_new(const Descriptor& made, const Permissions& wanted, const User* user,
                const Attempt& attempt) {
  const ActingAs acting(finisher(made, wanted, user, attempt));
  if (wanted.extended) {
    // The wanted security label replaces the one that the file was made with.
    change_owner(made, wanted, attempt);
    set_attributes(made, *wanted.extended, attempt);
  }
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
  set_attributes(made, combined(all_attributes(old, attempt), wanted.extended), attempt);
  change_mode(made, mode, attempt);
}

}  // namespace provision::host
