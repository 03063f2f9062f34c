#pragma once

#include "engine/transaction.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

// These functions judge whether the packages of a driver make up one release.
namespace provision {

struct DriverPart {
  std::string name;
  std::string release;
};

// Turns "3:580.95.05-1.el9" into "580.95.05".
std::string release_in(const std::string& version);
bool admits_release(const DriverRelease& wanted, const std::string& release);

// Returns null if no request asks for a driver's release.
const DriverRelease* wanted_release(const PackageTransaction& transaction);

// Ubuntu retires a branch by emptying its packages, which keep their version and depend on their
// namesakes of a later branch. This returns that branch, or nothing for a real package.
std::string successor_branch(const std::string& name, const std::string& version,
                             const std::string& depends);

// Returns the packages whose version is the driver's release, once `changes` are made.
std::vector<DriverPart> driver_parts(const std::vector<PackageChange>& changes,
                                     const PackageTransaction& transaction,
                                     const PackageDatabase& installed);
// Says why those packages are not all of the wanted release. The text is empty if they are.
std::string release_fault(const std::vector<PackageChange>& changes,
                          const PackageTransaction& transaction, const PackageDatabase& installed);

// Returns globs for the packages that the transaction counts as the driver's.
Strings driver_packages_of(const PackageTransaction& transaction);

}  // namespace provision
