#pragma once

#include "engine/run/job.hpp"
#include "engine/goal.hpp"

namespace provision {

// Performs one step, and sees that its goal is met. Returns false if there was nothing left to do.
bool take_if_needed(const Goal& goal, const Job& job);

}  // namespace provision
