#pragma once

#include "engine/plan/plan.hpp"
#include "engine/run/job.hpp"

namespace provision {

// Returns the Error for a file that `step` relies on and that has changed.
Error changed_since_plan(const Path& path, const Step& step);

// Throws an Error unless this user may take each step.
void require_permission(const Plan& plan, const Machine& machine, bool allow_destructive);

// Throws an Error if what a step relies on has changed since the plan was made. prepare() ends with
// this, so it is needed again only after a long wait.
void require_unchanged(const Plan& plan, const Services& services);

// Does all that can fail without changing anything: it checks downloads and their hashes, archives'
// entries, package managers' locks, and files that have changed since the plan was made.
Spools prepare(const Plan& plan, const Services& services, std::chrono::seconds lock_timeout);

}  // namespace provision
