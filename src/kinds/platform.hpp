#pragma once

#include "host/facts.hpp"
#include "recipe/resource.hpp"

namespace provision {

// Throws an Error for a kind, a key or a scope that has no meaning on this family of systems.
void require_meaning(const Resource& resource, const Facts& facts);

}  // namespace provision
