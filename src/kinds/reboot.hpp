#pragma once

#include "engine/goal.hpp"

namespace provision {

// The batch of all reboot goals, and what they provide.
inline constexpr const char* k_reboot = "reboot";

// False for a tree, WSL and a container, whose kernel is not theirs.
bool can_reboot(const Facts& facts);
bool reboots(const Step& step);
// The reason for the reboot that `step` calls for.
std::string owed_for(const Step& step);
// A file with the id of the last boot in which a run of `recipe` called for a reboot.
Path reboot_mark(const StateFolder& state, const std::string& recipe);
// For a recipe that states no reboot, and has a step that may call for one.
std::unique_ptr<Goal> implied_reboot(const Step& asker, const User& self);

}  // namespace provision
