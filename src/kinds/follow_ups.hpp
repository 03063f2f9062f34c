#pragma once

#include "engine/plan/plan.hpp"

namespace provision {

// Appends the steps, and their goals, that make a plan's changes take effect where no resource does
// so: restarts of services, a reload of systemd's units, and a reboot.
void add_follow_ups(Plan& plan, Goals& goals, const std::string& recipe, const Services& services);

}  // namespace provision
