#pragma once

#include "stack/core.hpp"

namespace provision::stack {

// A way out of a clash. Each was tried before it is offered.
struct Fix {
  Strings changes;          // To the recipe: "cuda 10.1".
  std::string remedy;       // What the user must do to the machine, if anything.
  Constraints constraints;  // With all that done.
  Options stack;
};

// Those that need only the fewest changes to the recipe.
std::vector<Fix> recipe_fixes(const Core& core, const Constraints& constraints, const Site& site);

// Whether it takes a driver that is years older than the one that the recipe asks for.
bool lowers_driver_far(const Fix& fix, const Constraints& constraints);

// One that takes a driver which provision cannot install, or may not. With `may_change`, it may
// change the recipe's versions too.
std::optional<Fix> machine_fix(const Constraints& constraints, bool may_change, const Site& site);

}  // namespace provision::stack
