#pragma once

#include "engine/lock.hpp"
#include "host/facts.hpp"

namespace provision::lock {

struct LockFile {
  std::map<std::string, Lock> targets;  // The key is what target_of() returns.

  // Returns the section for that machine, else one for the same system, else null.
  [[nodiscard]] const Lock* find(const Facts& facts) const;
};

// Returns a name such as "debian 12 x86_64". It ends in "container" or "wsl" where there is no
// driver to install.
std::string target_of(const Facts& facts);

// The text is sorted, and has its credentials hidden.
std::string write_lock_file(const LockFile& file);
// Throws an Error for a damaged file or a newer format.
LockFile read_lock_file(const std::string& name, std::string_view bytes);

}  // namespace provision::lock
