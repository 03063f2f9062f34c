#pragma once

#include "engine/windows_variables.hpp"

namespace provision {

// Returns a warning for each folder that comes before one of `edit`'s in a new terminal's Path, and
// holds another version of one of its DLLs.
Strings shadow_warnings(const PathListEdit& edit, const WindowsVariables& variables,
                        const host::FileView& files);

}  // namespace provision
