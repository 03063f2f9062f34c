#pragma once

#include "stack/stack.hpp"
#include "stack/system/target.hpp"

namespace provision::stack {

// Defines the words and traits about the kernel that will boot. One that the recipe's own
// packages name comes before the machine's. Returns whether the recipe names one.
bool describe_kernel(Target& target, const Request& request, const Facts& facts);

}  // namespace provision::stack
