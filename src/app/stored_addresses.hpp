#pragma once

#include "app/request.hpp"
#include "engine/tool_environment.hpp"

namespace provision {

// The records store indexes and channels without their credentials. This maps each stored address
// to the full one in the recipe `file`, if that still has it and its variables are given.
void restore_credentials(const Path& file, const PlanRequest& request, ToolEnvironment& tools);

}  // namespace provision
