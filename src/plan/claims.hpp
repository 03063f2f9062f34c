#pragma once

#include "resources/goal.hpp"

namespace provision::plan {

// Throws an Error for each thing that two goals claim.
void require_distinct_claims(const resources::Goals& goals);

}  // namespace provision::plan
