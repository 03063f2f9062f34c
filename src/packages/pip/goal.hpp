#pragma once

#include "engine/goal.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

std::unique_ptr<Goal> pip_goal(PipTransaction transaction);

// Tells each pip goal of the others, so that an environment has one set of pins.
void share_pip_pins(const Goals& goals);

}  // namespace provision
