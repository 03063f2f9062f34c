#pragma once

#include "kinds/environment/scripts.hpp"

namespace provision {

enum class WindowsShell { cmd, powershell };

// These return whole files, with their line ends and encoding. Only %VARIABLES% in values are
// expanded. As in other shells, old values are saved under names that are unique to `owner`.
std::string activation_file(const VariableChanges& changes, const std::string& owner,
                            WindowsShell shell);
std::string deactivation_file(const VariableChanges& changes, const std::string& owner,
                              WindowsShell shell);

}  // namespace provision
