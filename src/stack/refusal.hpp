#pragma once

#include "stack/constraints.hpp"

namespace provision::stack {

// Tells what clashes in constraints that nothing meets, by which rules, and the nearest stack that
// works.
Problem explain_refusal(const Constraints& constraints, const Site& site);
// If the stack would work without one of the request's `from` keys, that is this one's first fix.
Problem explain_refusal(const Constraints& constraints, const Request& request, const Site& site);

}  // namespace provision::stack
