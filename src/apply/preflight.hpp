#pragma once

#include "apply/job.hpp"
#include "plan/plan.hpp"

namespace provision::apply {

// For a file that `step` relies on.
Error changed_since_plan(const Path& path, const Step& step);

// Throws an Error unless this user may take each step.
void require_permission(const plan::Plan& plan, const resources::Machine& machine,
                        bool allow_destructive);

// Throws an Error if what a step relies on has changed since the plan was made. prepare() ends with
// this, so it is needed again only after a long wait.
void require_unchanged(const plan::Plan& plan, const resources::Services& services);

// All that can fail without changing anything: downloads and their hashes, archives' entries,
// dpkg's lock, and files that have changed since the plan was made.
Spools prepare(const plan::Plan& plan, const resources::Services& services,
               std::chrono::seconds lock_timeout);

}  // namespace provision::apply
