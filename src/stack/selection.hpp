#pragma once

#include <map>

#include "catalog/catalog.hpp"
#include "host/facts.hpp"
#include "recipe/recipe.hpp"

namespace provision::stack {

// This is one part of a stack, as the resolver settled it.
struct Component {
  // The version is as exact as the recipe or the catalog makes it: a driver's branch ("570"), a
  // toolkit's series ("10.1"), or a release. It is empty if none is known.
  std::string version;
  // It is "host", "system" (the target's package manager), "tarball", "conda" or "pip".
  std::string from;
  bool hold = true;
  bool kept = false;  // It is installed and serves, so it stays as it is.
  std::string why;
  Value wanted;  // This is the recipe's own entry, or null if the resolver added the component.
  std::string range;      // For an add-on, the package manager chooses within this.
  bool is_named = false;  // The recipe names this version.
};

// A selection holds versions that fit each other, the target and its cards.
struct Selection {
  std::map<std::string, Component> components;  // The keys are those of `stack`.
  bool knows_cards = false;
  bool open_module = false;
  std::string driver_range;  // These releases of the driver's branch suit the whole stack.
  Strings warnings;
  // These are set once a system toolkit's resources are made. They stay empty if it lies among the
  // system's own files.
  std::string toolkit_home;
  Strings library_folders;

  [[nodiscard]] const Component* find(const std::string& name) const {
    const auto found = components.find(name);
    return found == components.end() ? nullptr : &found->second;
  }
};

// The resolver and the code that makes resources may consult these inputs.
struct Site {
  const Value& stack;
  const Path& folder;  // The stack's relative paths start here.
  const Facts& facts;
  const Catalog& catalog;

  // Explaining a refusal asks the same of the catalog's packages many times over.
  mutable std::map<Strings, Strings> known_offers;
  mutable std::map<Strings, bool> known_installs;
};

}  // namespace provision::stack
