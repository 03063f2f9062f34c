#pragma once

#include "engine/plan/plan.hpp"

namespace provision {

// Appends to a plan, and to its goals, what makes its changes take effect where no resource sees to
// that: restarts of services, a reload of systemd's units, and a reboot.
void add_follow_ups(Plan& plan, Goals& goals, const std::string& recipe, const Services& services);

}  // namespace provision
