#pragma once

#include "engine/plan/plan.hpp"

namespace provision {

// Throws an Error if a file system cannot hold what the steps and their downloads are sure to
// write. Returns a warning for each that cannot hold what they are likely to.
Strings require_space(const Plan& plan, const Services& services);

}  // namespace provision
