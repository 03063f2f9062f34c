#pragma once

#include "packages/conda/records.hpp"
#include "packages/conda/transaction.hpp"
#include "packages/pip/dependencies.hpp"
#include "packages/python/damage.hpp"

// These functions find conda's Python packages that are on record, but that Python does not import.
namespace provision {

// Returns the name that a conda package most likely has on PyPI.
std::string likely_project_of(const std::string& conda_name);

// Finds the `needed` packages that someone has replaced, with pip, by a version that the recipe or
// a dependant does not take. Adds them to `damages`, and returns the removal of pip's copies.
Solution find_replaced(const Context& context, const User& user,
                       const CondaTransaction& transaction, const Strings& needed,
                       const std::vector<PipTransaction>& pip_steps, std::vector<Damage>& damages);
// Makes the step begin with that removal.
void remove_first(Step& step, Context& context, const Path& prefix, const Solution& removal);

// Keeps the user's site folder from hiding the `needed` packages, or those that the step installs.
void plan_for_user_site(Step& step, Context& context, const Path& prefix, const Strings& needed);

}  // namespace provision
