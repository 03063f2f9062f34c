#pragma once

#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

struct PackageOffer {
  std::string version;
  int64_t priority = 0;  // Only apt sets this. Below 0, its pins keep the version out.
  std::string depends;   // Only apt sets this too.
};
// The key is the name, and the newest version is first.
using PackageOffers = std::map<std::string, std::vector<PackageOffer>>;

// A PackageSolver is apt's or dnf's solver, once it is set up.
class PackageSolver {
 public:
  virtual ~PackageSolver() = default;

  [[nodiscard]] virtual PackageOffers offers(const Strings& names) const = 0;
  // From now on, the solver prefers `version` of each package that matches and has it, and after
  // that other builds of the same release. An empty version ends this.
  virtual void pin(const Strings& globs, const std::string& version) const = 0;
  // Throws an Error if there is no way.
  [[nodiscard]] virtual PackageAnswer solve(const PackageTransaction& transaction,
                                            const PackageWork& work) const = 0;
};

// Solves so that all of a driver's packages are of one wanted release. It tries the releases on
// offer in turn, and throws an Error if none works.
PackageAnswer solve_for_release(const PackageTransaction& transaction, const PackageWork& work,
                                const PackageDatabase& installed, const PackageSolver& solver);

// Does the same. If only one kernel's packages are in the way, the Error says to update the kernel.
PackageAnswer solve_packages(const PackageTransaction& transaction, const PackageWork& work,
                             const PackageDatabase& installed, const PackageSolver& solver);

}  // namespace provision
