#pragma once

#include "engine/goal.hpp"
#include "engine/reboot.hpp"

namespace provision {

// What must not start before a reboot needs this.
inline const Claim k_after_reboot{"reboot"};

// For a recipe that states no reboot, and has a step that may call for one.
std::unique_ptr<Goal> implied_reboot(const Step& asker, const User& self);

}  // namespace provision
