#pragma once

#include "kinds/environment/scripts.hpp"

namespace provision {

enum class WindowsShell { cmd, powershell };

// Whole files, with their line ends and encoding. Values stay text, but for their %VARIABLES%. As
// for the other shells, `owner` tells the records of old values apart from other scripts'.
std::string activation_file(const VariableChanges& changes, const std::string& owner,
                            WindowsShell shell);
std::string deactivation_file(const VariableChanges& changes, const std::string& owner,
                              WindowsShell shell);

}  // namespace provision
