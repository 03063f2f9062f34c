#pragma once

#include "engine/lock.hpp"
#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

// LockedWork says how the system's packages differ from a locked set.
struct LockedWork {
  std::vector<LockedPackage> install;  // It includes the recipe's own package files.
  Solution solution;
  PackageWork work;  // It includes the marks that the solution calls for.
};

// Throws an Error if the set lacks what `work` asks for, or would change a package that is held.
LockedWork locked_work(const LockedSet& set, const PackageTransaction& transaction,
                       const PackageWork& work, const PackageDatabase& installed);

// Throws an Error unless the package manager, asked in a trial, would do just what `locked` says.
void require_locked(const std::vector<PackageChange>& changes, const LockedWork& locked);

}  // namespace provision
