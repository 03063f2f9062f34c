#pragma once

#include "engine/context.hpp"
#include "packages/conda/survey.hpp"

// This is what conda environments and virtual ones have in common.
namespace provision {

// Plans the deletion of an environment. `survey` finds the user's work there, which is backed up.
void remove_environment(const Effect& environment, Step& step, Context& context,
                        const std::function<UsersWork()>& survey);
// Discards what a killed deletion has left.
void finish_removal(const Effect& environment, Step& step, Context& context);
// Returns the first few of `names`, and how many more there are.
std::string first_names(Strings names);

// conda and pip delete all of a package that they replace. If that holds files edited by hand, or
// the user built the package, the step becomes destructive and backs those files up.
void guard_users_work(Step& step, const Context& context);

}  // namespace provision
