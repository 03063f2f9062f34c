#include "host/posix/identity.hpp"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <tuple>

namespace provision::host {
namespace {

// The C library's wrappers of these calls change every thread, so they are made directly.
#ifdef SYS_setgroups32
constexpr long k_set_groups = SYS_setgroups32;
constexpr long k_set_uids = SYS_setresuid32;
constexpr long k_set_gids = SYS_setresgid32;
#else
constexpr long k_set_groups = SYS_setgroups;
constexpr long k_set_uids = SYS_setresuid;
constexpr long k_set_gids = SYS_setresgid;
#endif

constexpr auto k_unchanged = static_cast<uid_t>(-1);

bool set_groups(const std::vector<gid_t>& groups) {
  return syscall(k_set_groups, groups.size(), groups.data()) == 0;
}

bool set_real_ids(uid_t uid, gid_t gid) {
  return syscall(k_set_gids, gid, k_unchanged, k_unchanged) == 0 &&
         syscall(k_set_uids, uid, k_unchanged, k_unchanged) == 0;
}

// These calls report no failure. Each returns the id that it found, so a second call tells.
bool set_file_ids(uid_t uid, gid_t gid) {
  std::ignore = setfsgid(gid);
  std::ignore = setfsuid(uid);
  return static_cast<gid_t>(setfsgid(gid)) == gid && static_cast<uid_t>(setfsuid(uid)) == uid;
}

bool may_write(const Descriptor& folder) {
  return faccessat(folder.get(), ".", W_OK | X_OK, 0) == 0;
}

}  // namespace

ActingAs::ActingAs(const User* user) {
  if (user == nullptr) {
    return;
  }
  m_uid = static_cast<uid_t>(setfsuid(k_unchanged));
  m_gid = static_cast<gid_t>(setfsgid(k_unchanged));
  m_groups = own_groups();
  m_switched = set_groups(user->groups);
  if (!m_switched || !set_file_ids(user->uid, user->gid)) {
    restore();
    Attempt("act as the user " + user->name).fail(EPERM);
  }
}

void ActingAs::restore() const {
  const int code = errno;
  if (m_switched && !(set_file_ids(m_uid, m_gid) && set_groups(m_groups))) {
    std::abort();  // Going on would do later work as the wrong user.
  }
  errno = code;
}

std::vector<gid_t> own_groups() {
  std::vector<gid_t> groups(static_cast<size_t>(std::max(getgroups(0, nullptr), 0)));
  const int count = getgroups(static_cast<int>(groups.size()), groups.data());
  groups.resize(static_cast<size_t>(std::max(count, 0)));
  return groups;
}

bool may_make_files_in(const Descriptor& folder, const User* user) {
  if (user == nullptr) {
    return may_write(folder);
  }
  // Before Linux 5.8, faccessat() can only answer for the real ids. The file-system ids
  // stay as they are: setresuid() would reset them without giving root its capabilities back.
  const User with_groups{user->name, geteuid(), getegid(), user->groups};
  const ActingAs acting(&with_groups);
  const uid_t uid = getuid();
  const gid_t gid = getgid();
  const bool allowed = set_real_ids(user->uid, user->gid) && may_write(folder);
  if (!set_real_ids(uid, gid)) {
    std::abort();
  }
  return allowed;
}

}  // namespace provision::host
