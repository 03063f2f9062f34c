#pragma once

#include "model/step.hpp"
#include "resources/workbench.hpp"

namespace provision::resources {

// Runs `unless`, where there is one. True if either guard says that there is nothing to do.
bool is_guarded(const RunCommand& run, const User& user, const host::FileView& files,
                Workbench& bench);

}  // namespace provision::resources
