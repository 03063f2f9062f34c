#pragma once

#include "engine/undo/reversal.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

// These functions ask apt's or dnf's solver about a transaction that takes packages back.
namespace provision {

// Returns whether the effect is on a list of repositories, a pin or a key.
bool is_package_source(const Effect& effect);
// Returns whether an undo brings former sources back. They are then restored before the packages,
// whose former versions came from them.
bool restores_sources(const Reversal& reversal);
// Returns the sources as the undo will leave them, or nothing if it restores none.
Projection former_sources(const Reversal& reversal, const StateFolder& state);

// Leaves out the former versions that no repository offers any more, and names them in
// `unrecoverable`. Then it keeps each package whose removal would take others with it, and says so
// in `left`.
void fit_to_solver(PackageTransaction& transaction, const PackageDatabase& installed,
                   const Services& services, const Projection& sources, Strings& unrecoverable,
                   Strings& left);

// Asks for no change of the package, but keeps what is asked of its hold.
PackageRequest as_it_is(const PackageRequest& request, const InstalledPackage& now);

}  // namespace provision
