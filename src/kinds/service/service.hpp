#pragma once

#include "engine/goal.hpp"

namespace provision {

// Returns the goals that may have to follow `goals`: a restart of each running service, since a
// later step may change its unit, and a reload.
Goals service_follow_ups(const Goals& goals, const Machine& machine);

// Makes each goal that writes a unit file come before the services of that name.
void provide_units(const Goals& goals);

}  // namespace provision
