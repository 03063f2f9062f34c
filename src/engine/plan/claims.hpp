#pragma once

#include "engine/goal.hpp"

namespace provision {

// Throws an Error for each thing that two goals claim.
void require_distinct_claims(const Goals& goals);

}  // namespace provision
