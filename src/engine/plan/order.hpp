#pragma once

#include "engine/goal.hpp"

namespace provision {

// Returns one goal for each step, in the order to take them, each with what it waits for. Order
// comes from what goals need, then from `after`, then from the order given. Throws an Error for
// clashing claims, an unknown id, or a cycle.
Goals order(Goals goals);

// Throws an Error for each thing that two goals claim.
void require_distinct_claims(const Goals& goals);

}  // namespace provision
