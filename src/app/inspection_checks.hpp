#pragma once

#include "app/frontend.hpp"
#include "app/workspace.hpp"

// These functions make the inspection a part of `apply` and `verify`.
namespace provision {

// Returns a check for each environment of the recipe that has something to tell. A package that the
// recipe does not need only gets a warning, as all do under --skip-verify. An `apply` that has
// changed nothing does not repeat an inspection that has passed.
std::vector<Check> inspection_checks(const Workspace& workspace, const RunRequest& request,
                                     bool has_changed, Frontend& frontend);

// Returns what refuses wheels that cannot work on the recipe's cards. It keeps references.
std::shared_ptr<const WheelCheck> wheel_check_for(const Project& project,
                                                  const RunRequest& request);

}  // namespace provision
