#pragma once

#include "stack/constraints.hpp"

// What a framework's release asks of other Python packages.
namespace provision::stack {

struct Pin {
  std::string package;
  std::string requirement;  // "numpy<2"
  bool unconfirmed = false;
  std::string tolerated;  // A wider requirement, within which it is known to work too.

  // Whether some version meets both it and the constraint.
  [[nodiscard]] bool leaves_room_for(const Constraint& constraint) const;
};

// Returns whether the package is released together with a framework, as torchvision is.
bool is_pair(const std::string& package, const Catalog& catalog);
// Returns the pairs of that framework that a stack installs.
Strings pairs_in(const Framework& framework, const Site& site);
// Whether any release of a framework has a pin on it.
bool is_pinned(const std::string& package, const Catalog& catalog);
// The bounds that its wheel does not declare.
std::vector<Pin> companions_of(const Option& framework, const Catalog& catalog);
// Those, and the releases that pair with it.
std::vector<Pin> pins_of(const Option& framework, const Catalog& catalog);

}  // namespace provision::stack
