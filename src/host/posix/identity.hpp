#pragma once

#include <sys/types.h>

#include <vector>

#include "host/posix/descriptor.hpp"
#include "host/user.hpp"

namespace provision::host {

// While it lives, the kernel checks this thread's file access against `user`. Other threads stay
// as they are. With no user it does nothing.
class ActingAs {
 public:
  explicit ActingAs(const User* user);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() { restore(); }

 private:
  void restore() const;

  bool m_switched = false;
  uid_t m_uid = 0;
  gid_t m_gid = 0;
  std::vector<gid_t> m_groups;
};

// Returns this thread's supplementary groups.
std::vector<gid_t> own_groups();
// This asks the kernel, so ACLs and read-only mounts count. A null user means this process's.
bool may_make_files_in(const Descriptor& folder, const User* user);

}  // namespace provision::host
