#pragma once

#include "resources/context.hpp"
#include "resources/packages/database.hpp"

// What apt's or dnf's solver says to a transaction that takes packages back.
namespace provision::resources {

// Leaves out the former versions that no repository offers any more, and names them in
// `unrecoverable`. Throws an Error if a package that cannot come back would lose its replacement.
// Then leaves as they are the packages that others would be removed with, and says so in `left`.
void fit_to_solver(PackageTransaction& transaction, const PackageDatabase& installed,
                   const Services& services, Strings& unrecoverable, Strings& left);

// Asks for no change of the package, but keeps the wish about its hold.
PackageRequest as_it_is(const PackageRequest& request, const InstalledPackage& now);

}  // namespace provision::resources
