#pragma once

#include "engine/goal.hpp"

namespace provision {

// When its Python changes, an environment need not carry over what its pip steps install anyway.
void tell_conda_of_pip_steps(const Goals& goals);

}  // namespace provision
