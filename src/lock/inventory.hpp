#pragma once

#include "engine/goal.hpp"

namespace provision::lock {

// Something that is installed.
struct Item {
  std::string type;  // As a package URL has it: deb, rpm, conda, pypi or generic.
  std::string name;
  std::string version;
  std::map<std::string, std::string> qualifiers;
  std::string sha256;  // Of the file that it came from; empty if that is not known.
  std::string hash_source;
  std::string place;  // Its environment, or where it was put.
};

// All of the system's packages, those of the goals' environments, and the goals' downloads that are
// in place. The `lock` may be null; it only supplies hashes that no package manager has kept.
std::vector<Item> take_inventory(const Goals& goals, const Lock* lock,
                                 const Services& services);

}  // namespace provision::lock
