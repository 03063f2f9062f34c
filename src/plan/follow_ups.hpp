#pragma once

#include "plan/plan.hpp"

namespace provision::plan {

// Appends to a plan, and to its goals, what makes its changes take effect where no resource sees to
// that: restarts of services, a reload of systemd's units, and a reboot.
void add_follow_ups(Plan& plan, resources::Goals& goals, const std::string& recipe,
                    const resources::Services& services);

}  // namespace provision::plan
