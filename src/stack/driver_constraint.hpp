#pragma once

#include "stack/constraints.hpp"

namespace provision::stack {

// Settles where the driver may come from, and whether the installed one may stay. The cards must
// be in `constraints` already.
void add_driver_constraint(Constraints& constraints, const Request& request, const Site& site);

}  // namespace provision::stack
