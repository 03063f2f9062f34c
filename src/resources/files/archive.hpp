#pragma once

#include "resources/goal.hpp"

namespace provision::resources {

std::unique_ptr<Goal> archive_goal(Unpack unpack, const User& user, const Machine& machine);

}  // namespace provision::resources
