#pragma once

#include "engine/goal.hpp"

namespace provision {

// If the recipe asks for a package that its stack installs too, this gives both requests the
// settings of both, and leaves the claim to the recipe. Throws an Error if they cannot both be met.
// It also tells each package goal which files the recipe deletes, so that none counts as lost.
void merge_package_requests(const Goals& goals, const Facts& facts);

}  // namespace provision
