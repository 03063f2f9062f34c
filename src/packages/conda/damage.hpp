#pragma once

#include "packages/conda/records.hpp"
#include "packages/python/damage.hpp"

namespace provision {

// Those of `names` that have lost files. Unless it looks `deep`, it sees the loss of a program, of
// a library, and of what lies at the top of lib or site-packages.
std::vector<Damage> conda_damage(const host::FileView& files, const Path& prefix,
                                 const CondaRecords& records, const Strings& names, bool deep);

// The name by which pip knows a package. Empty if it is no Python package.
std::string python_project_of(const host::FileView& files, const CondaRecord& record);

}  // namespace provision
