#pragma once

#include "engine/tool_environment.hpp"

namespace provision {

// Has a pip command ignore the user's `target`, `prefix` and `root` settings, which would send
// packages elsewhere. Throws an Error if that Python has no pip.
void ignore_other_destinations(Command& command, const User& user, ToolEnvironment& tools);

// Any user can read a command line, so pip gets addresses with credentials in its variables.
void move_credentials_to_variables(Command& command);

}  // namespace provision
