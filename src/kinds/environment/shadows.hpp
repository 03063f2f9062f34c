#pragma once

#include "engine/windows_variables.hpp"

namespace provision {

// A warning for each folder that a new terminal's Path has ahead of one that `edit` adds, and that
// holds another version of one of its DLLs.
Strings shadow_warnings(const PathListEdit& edit, const WindowsVariables& variables,
                        const host::FileView& files);

}  // namespace provision
