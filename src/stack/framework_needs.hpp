#pragma once

#include "stack/needs.hpp"

namespace provision::stack {

// Returns what a framework's release asks of the other parts, by the rules of its packaging.
Needs framework_needs(const Option& option, const Constraints& constraints, const Catalog& catalog);

}  // namespace provision::stack
