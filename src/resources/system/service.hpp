#pragma once

#include "resources/goal.hpp"

// A unit has two switches, which go by the names "enabled UNIT" and "running UNIT".
namespace provision::resources {

// The effect of a service's step that runs this command, if it has one.
Effects effects_of_systemctl(const Strings& systemctl);
// The switch that a service's step turns with this command, and whether it turns it on.
std::pair<std::string, bool> switch_of(const Strings& systemctl);
std::unique_ptr<Goal> switch_goal(const std::string& name, bool on);

}  // namespace provision::resources
