#pragma once

#include "engine/goal.hpp"
#include "engine/reboot.hpp"

namespace provision {

// A goal that must wait for the reboot needs this claim.
inline const Claim k_after_reboot{"reboot"};

// Returns a reboot goal for a recipe that states none, but has a step that may call for one.
std::unique_ptr<Goal> implied_reboot(const Step& asker, const User& self);

}  // namespace provision
