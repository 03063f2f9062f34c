#pragma once

#include "stack/candidates.hpp"

namespace provision::stack {

// A fix is a way out of a clash. Each is tried before it is offered.
struct Fix {
  Strings changes;          // These change the recipe, as in "cuda 10.1".
  std::string remedy;       // The user must do this to the machine, unless it is empty.
  Constraints constraints;  // They include the changes and the remedy.
  Options stack;
};

// Returns the fixes that need the fewest changes to the recipe.
std::vector<Fix> recipe_fixes(const Core& core, const Constraints& constraints, const Site& site);

// Returns whether it takes a driver that is years older than the one that the recipe asks for.
bool lowers_driver_far(const Fix& fix, const Constraints& constraints);

// Returns a fix with a driver that provision cannot or may not install. With `may_change`, it may
// change the recipe's versions too.
std::optional<Fix> machine_fix(const Constraints& constraints, bool may_change, const Site& site);

}  // namespace provision::stack
