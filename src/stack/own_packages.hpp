#pragma once

#include "stack/constraints.hpp"

// These functions read what a recipe's own lists of packages say about the stack's components.
namespace provision::stack {

// Adds one of the stack's `packages`, which comes `from` conda or pip.
void add_stack_package(Constraints& constraints, const Value& spec, const std::string& from,
                       const Catalog& catalog);
// Adds the packages of the conda_env and pip resources for that place. Aliases count too, unless
// the stack installs a framework and so settles CUDA by itself.
void add_own_packages(Constraints& constraints, const Place& place, const Request& request,
                      const Site& site);

// Returns whether the recipe names a framework, and nothing that it installs is meant for CUDA.
bool has_only_builds_without_cuda(const Constraints& constraints, const Request& request);

}  // namespace provision::stack
