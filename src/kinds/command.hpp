#pragma once

#include "engine/kind.hpp"

namespace provision {

// Runs `run`, with the resource's `creates`, `directory`, `environment`, `timeout` and `as`.
std::unique_ptr<Goal> command_goal(RunCommand run, std::string title, const Resource& resource,
                                   const Machine& machine);

}  // namespace provision
