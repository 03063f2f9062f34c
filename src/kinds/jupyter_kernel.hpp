#pragma once

#include "recipe/resource.hpp"
#include "engine/machine.hpp"

namespace provision {

// Where a jupyter_kernel resource puts its kernel.json.
Path kernel_folder(const Resource& kernel, const Machine& machine);

}  // namespace provision
