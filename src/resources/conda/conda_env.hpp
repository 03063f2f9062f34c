#pragma once

#include "resources/goal.hpp"

namespace provision::resources {

// When its Python changes, an environment leaves to its pip steps what they install anyway.
void tell_conda_of_pip_steps(const Goals& goals);

}  // namespace provision::resources
