#pragma once

#include "engine/kind.hpp"

namespace provision {

// The goal runs `run` with the keys `creates`, `directory`, `environment`, `timeout` and `as`.
std::unique_ptr<Goal> command_goal(RunCommand run, std::string title, const Resource& resource,
                                   const Machine& machine);

}  // namespace provision
