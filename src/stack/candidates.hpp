#pragma once

#include "stack/constraints.hpp"
#include "stack/search.hpp"

namespace provision::stack {

// This holds the options of each card, of the target and of each component, in the order of
// `names`.
struct Candidates {
  Parts parts;
  Strings names;  // Each is "gpu", "target", or a component.

  [[nodiscard]] Options& of(const std::string& name);
};

// A component that the stack only judges, and the catalog does not know, is left out.
Candidates candidates_for(const Constraints& constraints, const Site& site);

// A core holds constraints that nothing meets, without the parts that are not in the clash.
struct Core {
  Constraints constraints;
  Strings bound;  // The recipe or the machine settles the versions of these parts.
};

Core core_of(const Constraints& constraints, const Site& site);

Outcome outcome_of(const Constraints& constraints, const Site& site);
bool can_meet(const Constraints& constraints, const Site& site);

}  // namespace provision::stack
