#pragma once

#include "engine/goal.hpp"
#include "engine/run/job.hpp"

namespace provision {

// Performs one step, and sees that its goal is met. Returns false if there was nothing left to do.
bool take_if_needed(const Goal& goal, const Job& job);

}  // namespace provision
