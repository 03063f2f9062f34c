#pragma once

#include <set>

#include "engine/tool_environment.hpp"
#include "packages/conda/records.hpp"
#include "packages/pip/transaction.hpp"
#include "packages/python/damage.hpp"

namespace provision {

// Returns the packages among `names` that have lost files. Unless `deep`, it sees only the loss of
// a program, of a library, and of what is at the top of lib or site-packages.
std::vector<Damage> conda_damage(const host::FileView& files, const Path& prefix,
                                 const CondaRecords& records, const Strings& names, bool deep);

// Returns the name by which pip knows a package, or "" if it is not a Python package.
std::string python_project_of(const host::FileView& files, const CondaRecord& record);

// Returns where conda puts the files of `packages` (each NAME-VERSION-BUILD), as far as it has
// unpacked them in provision's cache. conda writes a record only once a package is whole, so this
// tells the files of a half-installed one from the user's.
std::set<Path> unpacked_files(const Strings& packages, const Path& prefix,
                              const std::optional<PythonBuild>& python, const User& user,
                              ToolEnvironment& tools);

}  // namespace provision
