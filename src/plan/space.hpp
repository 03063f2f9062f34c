#pragma once

#include "plan/plan.hpp"

namespace provision::plan {

// Throws an Error if a file system cannot hold what the steps and their downloads are sure to
// write. Returns a warning for each that cannot hold what they are likely to.
Strings require_space(const Plan& plan, const resources::Services& services);

}  // namespace provision::plan
