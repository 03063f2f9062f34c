#pragma once

#include "engine/kind.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// The user's Miniforge, Miniconda, Anaconda or micromamba, else the micromamba that provision
// installs.
CondaTool find_windows_conda(const Setting& setting);

// What activates an environment, given by name or path, in a terminal that has no conda set up.
std::string windows_activation(const CondaTool& tool, const std::string& environment);

}  // namespace provision
