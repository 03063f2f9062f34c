#pragma once

#include "model/step.hpp"
#include "resources/machine.hpp"
#include "resources/pip/site_packages.hpp"

namespace provision::resources {

// pip deletes all of a package that it replaces. If that holds files edited by hand, or the user
// built the package, the step becomes destructive and backs those files up.
void guard_users_work(Step& step, const SitePackages& site, const Machine& machine);

}  // namespace provision::resources
