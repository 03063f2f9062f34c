#pragma once

#include "apply/job.hpp"
#include "resources/goal.hpp"

namespace provision::apply {

// Performs one step, and sees that its goal is met. Returns false if there was nothing left to do.
bool take_if_needed(const resources::Goal& goal, const Job& job);

}  // namespace provision::apply
