#pragma once

#include "stack/constraints.hpp"

// These functions gather what a recipe and a machine ask of a stack.
namespace provision::stack {

// Reads the stack, and the recipe's own packages in the stack's place.
Constraints constraints_of(const Request& request, const Site& site);
// Reads the recipe's own packages in another place, beside the stack that was chosen.
Constraints constraints_in(const Place& place, const Request& request, const Constraints& of_stack,
                           const Options& chosen, const Site& site);

}  // namespace provision::stack
