#pragma once

#include <map>

#include "catalog/catalog.hpp"
#include "host/facts.hpp"
#include "recipe/resource.hpp"

namespace provision::stack {

// One part of a stack, as the resolver settled it.
struct Component {
  // Dotted numbers, as exact as the recipe or the catalog makes it: a driver's branch ("570"), a
  // toolkit's series ("10.1") or release, a framework's release. Empty if none is known.
  std::string version;
  // "host", "system" (the target's package manager), "tarball", "conda" or "pip".
  std::string from;
  bool hold = true;
  bool kept = false;  // It is installed and serves, so it stays as it is.
  std::string why;
  Value wanted;  // The recipe's own words, with their places. Null if the resolver added it.
};

// Versions that fit each other, the target and its cards.
struct Selection {
  std::map<std::string, Component> components;  // By their keys in `stack`.
  bool knows_cards = false;
  bool open_module = false;
  std::string driver_range;  // The releases of the driver's branch that suit the whole stack.
  Strings warnings;
  // Of a system toolkit, once its resources are made. Empty among the system's own files.
  std::string toolkit_home;
  Strings library_folders;

  [[nodiscard]] const Component* find(const std::string& name) const {
    const auto found = components.find(name);
    return found == components.end() ? nullptr : &found->second;
  }
};

// What turning a selection into resources may consult.
struct Site {
  const Value& stack;
  const Path& folder;  // Where the stack's relative paths start.
  const Facts& facts;
  const Catalog& catalog;

  // Explaining a refusal asks the same of the catalog's packages many times over.
  mutable std::map<Strings, Strings> known_offers;
  mutable std::map<Strings, bool> known_installs;
};

}  // namespace provision::stack
