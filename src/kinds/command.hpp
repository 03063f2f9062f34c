#pragma once

#include "engine/kind.hpp"

namespace provision {

// Runs `run`, with the resource's `creates`, `directory`, `environment`, `timeout` and `as`.
std::unique_ptr<Goal> command_goal(RunCommand run, std::string title, const Resource& resource,
                                   const Machine& machine);

// Runs `unless`, where there is one. True if either guard says that there is nothing to do.
bool is_guarded(const RunCommand& run, const User& user, const host::FileView& files,
                ToolEnvironment& tools);

}  // namespace provision
