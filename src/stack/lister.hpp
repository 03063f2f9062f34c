#pragma once

#include "stack/constraints.hpp"
#include "stack/option.hpp"

namespace provision::stack {

// Returns the ways to have one component, the best first. `toolkits` are the options of "cuda".
Options options_of(const std::string& component, const Constraints& constraints, const Site& site,
                   const Options& toolkits);

std::string system_name(const Facts& facts);

}  // namespace provision::stack
