#pragma once

#include "engine/context.hpp"

namespace provision {

// False for a tree, WSL and a container, whose kernel is not theirs.
bool can_reboot(const Facts& facts);
bool reboots(const Step& step);
// The reason for the reboot that `step` calls for.
std::string owed_for(const Step& step);
// A file with the id of the last boot in which a run of `recipe` called for a reboot.
Path reboot_mark(const StateFolder& state, const std::string& recipe);

}  // namespace provision
