#pragma once

#include "engine/context.hpp"
#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

// Returns the apt-mark commands that follow the transaction.
std::vector<Strings> mark_commands(const PackageWork& work);

// Returns the command to show for work that has not been solved.
Strings open_apt_command(const PackageTransaction& transaction, const PackageWork& work);

// Asks apt, after set_up_apt(). Throws an Error if it finds no way, or only one that changes a held
// package or lowers a version without the recipe's permission, or brings what `never` forbids.
PackageAnswer solve_apt(const PackageTransaction& transaction, const PackageWork& work,
                        const PackageDatabase& installed, const Services& services);

// These two install each request's version again. The second sets apt up, and throws an Error for
// a version that it cannot get.
Strings apt_reinstall_command(const PackageTransaction& transaction);
PackageAnswer solve_apt_reinstall(const PackageTransaction& transaction,
                                  const host::FileView& files, const Services& services);

}  // namespace provision
