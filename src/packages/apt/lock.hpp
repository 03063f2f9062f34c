#pragma once

#include "engine/context.hpp"
#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

// Asks apt for the files of a transaction, as if what is `brought` were not installed. Leaves
// dpkg's status in the projection as it would be afterwards, for the next transaction.
LockedSet lock_with_apt(const PackageTransaction& transaction, const std::set<std::string>& brought,
                        Context& context);

std::string deb_name_of(const LockedPackage& package);
// Returns the command that installs `files`. set_up_apt() for files only must come first.
Strings locked_apt_command(const Strings& files, const PackageOptions& options,
                           const PackageWork& work);

}  // namespace provision
