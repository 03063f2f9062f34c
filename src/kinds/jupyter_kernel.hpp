#pragma once

#include "engine/machine.hpp"
#include "recipe/recipe.hpp"

namespace provision {

// Returns the folder in which a jupyter_kernel resource puts its kernel.json.
Path kernel_folder(const Resource& kernel, const Machine& machine);

}  // namespace provision
