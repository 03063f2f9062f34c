#pragma once

#include "resources/goal.hpp"

namespace provision::resources {

// The batch of all reboot goals, and what they provide.
inline constexpr const char* k_reboot = "reboot";

// False for a tree, WSL and a container, whose kernel is not theirs.
bool can_reboot(const Facts& facts);
bool reboots(const Step& step);
// The reason for the reboot that `step` calls for.
std::string owed_for(const Step& step);
// For a recipe that states no reboot, and has an installer that may ask for one.
std::unique_ptr<Goal> implied_reboot(const Step& asker, const User& self);

}  // namespace provision::resources
