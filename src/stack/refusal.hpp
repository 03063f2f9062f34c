#pragma once

#include "stack/constraints.hpp"

namespace provision::stack {

// For constraints that nothing meets: what clashes, by which rules, and the nearest stack that
// works.
Problem explain_refusal(const Constraints& constraints, const Site& site);

// If the stack would work without one of its `from` keys, makes that the refusal's first fix.
void offer_other_source(Problem& refusal, const Request& request, const Constraints& constraints,
                        const Site& site);

}  // namespace provision::stack
