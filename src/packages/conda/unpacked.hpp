#pragma once

#include <set>

#include "engine/tool_environment.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// Returns where conda puts the files of `packages` (each NAME-VERSION-BUILD), as far as it has
// unpacked them in provision's cache. conda writes a record only once a package is whole, so this
// tells the files of a half-installed one from the user's.
std::set<Path> unpacked_files(const Strings& packages, const Path& prefix,
                              const std::optional<PythonBuild>& python, const User& user,
                              ToolEnvironment& tools);

}  // namespace provision
