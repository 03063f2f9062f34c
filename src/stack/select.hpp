#pragma once

#include "stack/constraints.hpp"

namespace provision::stack {

// Picks one option for each part, and keeps what is installed where it can. Throws an Error if
// nothing meets the constraints.
Options choose(const Constraints& constraints, const Site& site);
// Returns nothing where choose() would throw.
std::optional<Options> try_choose(const Constraints& constraints, const Site& site);
// Warns of the advice that a choice does not follow, and of what the catalog does not know.
Strings warnings_of(const Options& chosen);
// Returns the components that the stack itself installs or relies on.
Selection selection_of(const Options& chosen, const Constraints& constraints, const Site& site);

}  // namespace provision::stack
