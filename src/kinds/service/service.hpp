#pragma once

#include "engine/goal.hpp"

// A unit has two switches, which go by the names "enabled UNIT" and "running UNIT".
namespace provision {

// The effect of a service's step that runs this command, if it has one.
Effects effects_of_systemctl(const Strings& systemctl);
// The switch that a service's step turns with this command, and whether it turns it on.
std::pair<std::string, bool> switch_of(const Strings& systemctl);
std::unique_ptr<Goal> switch_goal(const std::string& name, bool on);
// Restarts the unit if it is running and its files have changed.
std::unique_ptr<Goal> restart_goal(const std::string& unit);
// The goals that may have to follow `goals`: a restart of each
// running service, since a later step may change its unit, and a reload.
Goals service_follow_ups(const Goals& goals, const Machine& machine);

}  // namespace provision
