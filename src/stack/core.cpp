#include "stack/core.hpp"

#include "stack/candidates.hpp"

namespace provision::stack {

Outcome outcome_of(const Constraints& constraints, const Site& site) {
  return search(candidates_for(constraints, site).parts);
}

bool can_meet(const Constraints& constraints, const Site& site) {
  return is_solvable(candidates_for(constraints, site).parts);
}

Core core_of(const Constraints& constraints, const Site& site) {
  Core core{constraints};
  const auto can_drop = [&](const auto& drop) {
    Constraints less = core.constraints;
    drop(less);
    const bool still_clashes = !can_meet(less, site);
    if (still_clashes) {
      core.constraints = std::move(less);
    }
    return still_clashes;
  };
  can_drop([](Constraints& less) { less.on_target = false; });
  for (size_t card = constraints.cards.size(); card-- > 0;) {
    can_drop(
        [&](Constraints& less) { less.cards.erase(less.cards.begin() + std::ptrdiff_t(card)); });
  }
  Strings names = constraints.names();
  std::ranges::reverse(names);
  for (const auto& name : names) {
    const bool plays_no_part = can_drop([&](Constraints& less) {
      if (name != "cuda") {
        less.parts.erase(name);
        return;
      }
      // The toolkit ties the other parts together, so it loses only its version.
      Constraint& toolkit = less.parts.at(name);
      toolkit.loosen();
      toolkit.disown();
    });
    const Constraint& constraint = constraints.parts.at(name);
    if (!plays_no_part && (constraint.is_stated() || constraint.is_fixed())) {
      core.bound.insert(core.bound.begin(), name);
    }
  }
  return core;
}

}  // namespace provision::stack
