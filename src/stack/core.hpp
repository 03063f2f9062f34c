#pragma once

#include "stack/constraints.hpp"
#include "stack/search.hpp"

namespace provision::stack {

// A core holds constraints that nothing meets, without the parts that are not in the clash.
struct Core {
  Constraints constraints;
  Strings bound;  // The recipe or the machine settles the versions of these parts.
};

Core core_of(const Constraints& constraints, const Site& site);

Outcome outcome_of(const Constraints& constraints, const Site& site);
bool can_meet(const Constraints& constraints, const Site& site);

}  // namespace provision::stack
