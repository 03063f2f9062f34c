#pragma once

#include <set>

#include "engine/effect.hpp"

namespace provision {

// All that a recipe speaks of, whether or not it has to change. Planning gathers it.
struct Named {
  std::set<Path> paths;        // With the links on their way followed.
  std::vector<Path> folders;   // Whatever is in them.
  std::set<std::string> keys;  // Of effects on other things than paths.
  Strings packages;            // Globs on the system's packages that are wanted.
  Strings held;                // Globs on those that are held as a set.

  void add(const Subject* subject, const Path& place, const std::string& name = {}) {
    keys.insert(Effect::key_of(subject, place, name));
  }
};

}  // namespace provision
