#pragma once

#include "engine/undo/reversal.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

// What apt's or dnf's solver says to a transaction that takes packages back.
namespace provision {

// Whether the effect is on a list of repositories, a pin or a key.
bool is_package_source(const Effect& effect);
// Whether an undo brings former sources back. They then come before the packages, whose former
// versions came from them.
bool restores_sources(const Reversal& reversal);
// The sources as they will be by then; empty unless it restores any.
Projection former_sources(const Reversal& reversal, const StateFolder& state);

// Leaves out the former versions that no repository offers any more, and names them in
// `unrecoverable`. Then leaves as they are the packages that others would be removed with, and says
// so in `left`.
void fit_to_solver(PackageTransaction& transaction, const PackageDatabase& installed,
                   const Services& services, const Projection& sources, Strings& unrecoverable,
                   Strings& left);

// Asks for no change of the package, but keeps what is asked of its hold.
PackageRequest as_it_is(const PackageRequest& request, const InstalledPackage& now);

}  // namespace provision
