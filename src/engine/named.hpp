#pragma once

#include <set>

#include "engine/effect.hpp"

namespace provision {

// Planning gathers here all that a recipe names, whether or not it has to change.
struct Named {
  std::set<Path> paths;        // The links on their way have been followed.
  std::vector<Path> folders;   // Everything in these folders counts as named.
  std::set<std::string> keys;  // These are the keys of effects on anything but a path.
  Strings packages;            // These globs match the wanted system packages.
  Strings held;                // These globs match the packages that are held as a set.

  void add(const Subject* subject, const Path& place, const std::string& name = {}) {
    keys.insert(Effect::key_of(subject, place, name));
  }
};

}  // namespace provision
