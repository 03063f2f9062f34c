#pragma once

#include "stack/releases.hpp"

// These functions predict what pip installs of a framework where the stack cannot choose for it.
namespace provision::stack {

// Returns the toolkit of the one build of a PyTorch release that the constraint can get. It is
// empty if the stack may choose among the builds, or if the index does not tell.
std::string served_cuda(const Release& release, const Constraint& constraint, const Site& site);

// Replaces the rules of a framework's option on a processor that the rows do not describe.
void judge_for_processor(Option& option, const Constraint& constraint, const Site& site);

// Narrows `releases` to the installed one, or else to those that pip finds a wheel of. If it finds
// none, all are returned.
Releases taken_by_pip(const Framework& framework, const Releases& releases,
                      const Constraints& constraints, const Site& site);

// pip takes the newest release that a requirement admits. Where an older one was chosen, this gives
// the recipe's pip resources for `place` a constraint that keeps pip from the later ones.
void bound_open_ranges(std::vector<Resource>& own, const Place& place,
                       const Constraints& constraints, const Options& chosen);
bool is_bounded(const Option& framework, const Constraint& constraint);
void add_constraint(Resource& pip, const std::string& constraint);

}  // namespace provision::stack
