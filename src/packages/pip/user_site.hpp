#pragma once

#include "engine/context.hpp"
#include "packages/pip/dependencies.hpp"

namespace provision {

// Outside a virtual environment, Python imports what `pip install --user` put in the home before
// its own packages. If that hides one of `needed`, or may hide what the step installs, the step
// gets a file that puts the environment's own first. `coming` is the series of a Python that is
// yet to be installed.
void plan_for_user_site(Step& step, Context& context, const SitePackages& site,
                        const PackageNames& needed, const std::string& coming);

}  // namespace provision
