#pragma once

#include "engine/step.hpp"
#include "engine/tool_environment.hpp"

namespace provision {

// Returns a command for one of root's programs, which need not be on the caller's PATH.
Command system_command(Strings arguments);
void add_command(Step& step, Strings arguments, Guard guard = {});
// Adds a command, such as ldconfig, that makes the step's files take effect. Undo runs it again.
void add_refresh(Step& step, const Strings& arguments, Guard guard);

// Returns whether a guard says that there is nothing to do. It runs `unless`, if there is one.
bool is_guarded(const RunCommand& run, const User& user, const host::FileView& files,
                ToolEnvironment& tools);

}  // namespace provision
