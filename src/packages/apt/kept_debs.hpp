#pragma once

#include "engine/run/job.hpp"
#include "packages/system/database.hpp"

namespace provision {

// Packs the installed versions that are about to be `replaced` into the backups. They are made
// from the installed files, since archives drop a version as soon as its successor is out. A
// package that has lost files is left out, so that undo takes it from a repository or refuses.
void keep_debs(const std::vector<PackageChange>& replaced, const PackageDatabase& installed,
               const Job& job);

}  // namespace provision
