#pragma once

#include "engine/step.hpp"
#include "engine/tool_environment.hpp"

namespace provision {

// One of root's programs, which need not be on the caller's PATH.
Command system_command(Strings arguments);
void add_command(Step& step, Strings arguments, Guard guard = {});
// One that spreads what the step's files say, and so can be taken back with them.
void add_refresh(Step& step, const Strings& arguments, Guard guard);

// Runs `unless`, where there is one. True if either guard says that there is nothing to do.
bool is_guarded(const RunCommand& run, const User& user, const host::FileView& files,
                ToolEnvironment& tools);

}  // namespace provision
