#pragma once

#include "engine/kind.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// Returns the user's Miniforge, Miniconda, Anaconda or micromamba, else the micromamba that
// provision installs.
CondaTool find_windows_conda(const Setting& setting);

// Returns a command that activates an environment, by name or path, where conda is not set up.
std::string windows_activation(const CondaTool& tool, const std::string& environment);

}  // namespace provision
