#pragma once

#include "packages/conda/records.hpp"
#include "packages/python/damage.hpp"

namespace provision {

// Returns the packages among `names` that have lost files. Unless `deep`, it sees only the loss of
// a program, of a library, and of what is at the top of lib or site-packages.
std::vector<Damage> conda_damage(const host::FileView& files, const Path& prefix,
                                 const CondaRecords& records, const Strings& names, bool deep);

// Returns the name by which pip knows a package, or "" if it is not a Python package.
std::string python_project_of(const host::FileView& files, const CondaRecord& record);

}  // namespace provision
