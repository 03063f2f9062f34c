#pragma once

#include "resources/conda/conda_records.hpp"
#include "resources/damage.hpp"

namespace provision::resources {

// Those of `names` that have lost files. Unless it looks `deep`, only those that pip has removed.
std::vector<Damage> conda_damage(const host::FileView& files, const Path& prefix,
                                 const CondaRecords& records, const Strings& names, bool deep);

}  // namespace provision::resources
