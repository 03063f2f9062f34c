#pragma once

#include "engine/goal.hpp"

namespace provision {

std::unique_ptr<Goal> archive_goal(Unpack unpack, const User& user, const Machine& machine);

}  // namespace provision
