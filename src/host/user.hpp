#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "util/path.hpp"

namespace provision {

struct User {
  std::string name;
  uint32_t uid = 0;
  uint32_t gid = 0;
  std::vector<uint32_t> groups;  // These are the supplementary groups.
  Path home;
  std::string shell;

  [[nodiscard]] bool is_root() const { return uid == 0; }
};

}  // namespace provision
