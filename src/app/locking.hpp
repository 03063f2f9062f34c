#pragma once

#include "app/workspace.hpp"
#include "lock/bundle.hpp"
#include "lock/locker.hpp"

namespace provision {

// Throws an Error if the input is a saved plan.
void refuse_saved_plan(const Input& input);
// A lock must serve a machine that has nothing yet, whatever this one has.
Input afresh(Input input);
lock::Locked lock_project(const Workspace& workspace);

// Fetches all that the lock names.
lock::BundleWriter gather_bundle(const Workspace& workspace, const Lock& lock);
// Returns the bundle's mode. That of a recipe with credentials is private, since the recipe may
// hold others of no known form.
Mode warn_of_secrets(const recipe::Recipe& recipe, const lock::Manifest& manifest,
                     Strings& warnings);

}  // namespace provision
