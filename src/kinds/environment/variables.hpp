#pragma once

#include "engine/kind.hpp"
#include "engine/windows_variables.hpp"
#include "kinds/environment/scripts.hpp"

namespace provision {

// Returns the keys `set`, `prepend` and `append`.
std::vector<recipe::Shape> variable_keys();
// `prefix` is what $CONDA_PREFIX stands for, if anything.
VariableChanges variable_changes_of(const Resource& resource, const Machine& machine,
                                    const std::optional<Path>& prefix);

// Returns a warning for each folder that comes before one of `edit`'s in a new terminal's Path, and
// holds another version of one of its DLLs.
Strings shadow_warnings(const PathListEdit& edit, const WindowsVariables& variables,
                        const host::FileView& files);

}  // namespace provision
