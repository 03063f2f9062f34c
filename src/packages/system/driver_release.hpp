#pragma once

#include "engine/transaction.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

// Judges whether the packages of a driver make up one release.
namespace provision {

struct DriverPart {
  std::string name;
  std::string release;
};

// "580.95.05" of "3:580.95.05-1.el9".
std::string release_in(const std::string& version);
bool admits_release(const DriverRelease& wanted, const std::string& release);

// Null if no request speaks of a driver's release.
const DriverRelease* wanted_release(const PackageTransaction& transaction);

// Ubuntu retires a branch by emptying its packages, which keep their version and depend on their
// namesakes of a later branch. This returns that branch, or nothing for a real package.
std::string successor_branch(const std::string& name, const std::string& version,
                             const std::string& depends);

// The packages whose version is the driver's release, once `changes` are made.
std::vector<DriverPart> driver_parts(const std::vector<PackageChange>& changes,
                                     const PackageTransaction& transaction,
                                     const PackageDatabase& installed);
// Why those are not the one release that is wanted. Empty if they are.
std::string release_fault(const std::vector<PackageChange>& changes,
                          const PackageTransaction& transaction, const PackageDatabase& installed);

// Globs on the packages that the transaction counts as the driver's.
Strings driver_packages_of(const PackageTransaction& transaction);

}  // namespace provision
