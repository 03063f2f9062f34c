#pragma once

#include "engine/goal.hpp"

namespace provision {

// When its Python changes, an environment leaves to its pip steps what they install anyway.
void tell_conda_of_pip_steps(const Goals& goals);

}  // namespace provision
