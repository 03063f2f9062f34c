#pragma once

#include "engine/context.hpp"

namespace provision {

// conda and pip delete all of a package that they replace. If that holds files edited by hand, or
// the user built the package, the step becomes destructive and backs those files up.
void guard_users_work(Step& step, const Context& context);

}  // namespace provision
