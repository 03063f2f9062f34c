#pragma once

#include "host/facts.hpp"
#include "recipe/value.hpp"

namespace provision {

// Returns the facts with the names of the system that this one is built on. `derivatives` is the
// catalog's table of that name. Any other system's facts come back as they are.
Facts base_system(Facts facts, const std::vector<Value>& derivatives);

}  // namespace provision
