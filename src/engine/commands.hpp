#pragma once

#include "engine/step.hpp"

namespace provision {

// One of root's programs, which need not be on the caller's PATH.
Command system_command(Strings arguments);
void add_command(Step& step, Strings arguments, Guard guard = {});
// One that spreads what the step's files say, and so can be taken back with them.
void add_refresh(Step& step, const Strings& arguments, Guard guard);

}  // namespace provision
