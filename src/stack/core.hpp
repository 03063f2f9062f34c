#pragma once

#include "stack/constraints.hpp"
#include "stack/search.hpp"

namespace provision::stack {

// Constraints that nothing meets, less all that plays no part in the clash.
struct Core {
  Constraints constraints;
  Strings bound;  // The parts whose versions the recipe or the machine settles.
};

Core core_of(const Constraints& constraints, const Site& site);

Outcome outcome_of(const Constraints& constraints, const Site& site);
bool can_meet(const Constraints& constraints, const Site& site);

}  // namespace provision::stack
