#pragma once

#include <gmock/gmock.h>
#include <grp.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>

#include "host/user.hpp"
#include "util/error.hpp"

#define REQUIRE_ROOT()                                         \
  if (geteuid() != 0) {                                        \
    GTEST_SKIP() << "only root can mount, or be another user"; \
  }

namespace provision::host {

// This user has no entry on this machine.
inline const User k_guest{"guest", 4242, 4243, {4243, 4244}, Path("/home/guest"), "/bin/sh"};

inline auto fails_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

// Use this for work that changes its process for good. Failed expectations in it fail the test.
inline void in_own_process(const std::function<void()>& work) {
  // Unlike a death test, this lets the child report what failed.
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid == 0) {
    EXPECT_NO_THROW(work());
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(pid, &status, 0);
  EXPECT_EQ(status, 0);
}

inline void become_guest() {
  ASSERT_EQ(setgroups(k_guest.groups.size(), k_guest.groups.data()), 0);
  ASSERT_EQ(setgid(k_guest.gid), 0);
  ASSERT_EQ(setuid(k_guest.uid), 0);
}

// The mounts that `work` makes end with it.
inline void with_private_mounts(const std::function<void()>& work) {
  in_own_process([&] {
    ASSERT_EQ(unshare(CLONE_NEWNS), 0);
    ASSERT_EQ(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), 0);
    work();
  });
}

}  // namespace provision::host
