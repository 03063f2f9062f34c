#pragma once

#include "apply/job.hpp"
#include "plan/plan.hpp"

namespace provision::apply {

// For a file that `step` relies on.
Error changed_since_plan(const Path& path, const Step& step);

// Throws an Error unless this user may take each step.
void require_permission(const plan::Plan& plan, const resources::Machine& machine,
                        bool allow_destructive);

// All that can fail without changing anything: downloads and their hashes, archives' entries,
// dpkg's lock, and files that have changed since the plan was made.
Spools prepare(const plan::Plan& plan, const resources::Services& services,
               std::chrono::seconds lock_timeout);

}  // namespace provision::apply
