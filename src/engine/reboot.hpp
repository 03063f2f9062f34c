#pragma once

#include "engine/context.hpp"

namespace provision {

// A tree, WSL and a container cannot reboot, since they have no kernel of their own.
bool can_reboot(const Facts& facts);
bool reboots(const Step& step);
// Returns the reason for the reboot that `step` calls for.
std::string owed_for(const Step& step);
// That file holds the id of the last boot in which a run of `recipe` called for a reboot.
Path reboot_mark(const StateFolder& state, const std::string& recipe);

}  // namespace provision
