#pragma once

#include "engine/kind.hpp"
#include "kinds/environment/scripts.hpp"

namespace provision {

// Returns the keys `set`, `prepend` and `append`.
std::vector<recipe::Shape> variable_keys();
// `prefix` is what $CONDA_PREFIX stands for, if anything.
VariableChanges variable_changes_of(const Resource& resource, const Machine& machine,
                                    const std::optional<Path>& prefix);

}  // namespace provision
