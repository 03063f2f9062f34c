#pragma once

#include "engine/machine.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// Returns the folders in which the tool looks for named environments, in its order. The tool is
// started only if one of its settings files mentions these folders.
std::vector<Path> environment_folders(const CondaTool& tool, const User& user,
                                      const Machine& machine);

// Returns the arguments that make the tool print one of its settings as JSON.
Strings setting_arguments(const CondaTool& tool, const std::string& name);
// Returns the folders that it then prints, or nothing if the output cannot be read.
std::optional<std::vector<Path>> folders_in_setting(const CommandResult& result,
                                                    const std::string& name);

}  // namespace provision
