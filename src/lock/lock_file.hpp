#pragma once

#include "engine/lock.hpp"
#include "host/facts.hpp"

namespace provision::lock {

struct LockFile {
  std::map<std::string, Lock> targets;  // By target_of().

  // The section for that machine, else one for the same system; null if there is neither.
  [[nodiscard]] const Lock* find(const Facts& facts) const;
};

// "debian 12 x86_64", with "container" or "wsl" after it where there is no driver to install.
std::string target_of(const Facts& facts);

// Sorted, and with credentials hidden.
std::string write_lock_file(const LockFile& file);
// Throws an Error for a damaged file or a newer format.
LockFile read_lock_file(const std::string& name, std::string_view bytes);

}  // namespace provision::lock
