#pragma once

#include "model/facts.hpp"
#include "model/resource.hpp"

namespace provision::resources {

// Throws an Error for a kind, a key or a scope that has no meaning on this family of systems.
void require_meaning(const Resource& resource, const Facts& facts);

}  // namespace provision::resources
