#pragma once

#include "stack/python_packages.hpp"

namespace provision::stack {

// Returns the resources for the stack's Python, packages, paths and kernel. A resource of the
// recipe's `own` that makes the same environment, or installs the system's pip, moves into the
// result.
std::vector<Resource> python_resources(Selection& selection, const Options& chosen,
                                       const Request& request, const Site& site,
                                       std::vector<Resource>& own);

}  // namespace provision::stack
