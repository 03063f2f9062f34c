#pragma once

#include "engine/context.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/transaction.hpp"

// These functions install conda packages from their files, with no solver and no channel.
namespace provision {

// Returns the changes that make an environment hold a locked set. Other packages stay.
Solution locked_conda_changes(const LockedSet& set, const host::FileView& files,
                              const Path& prefix);

// The last command installs what a scratch file lists. One before it removes what that replaces.
std::vector<Strings> locked_conda_arguments(const CondaTransaction& transaction,
                                            const Solution& solution, bool exists);
// Returns the same commands, ready to run. The files of `packages` must be in the cache.
std::vector<Command> locked_conda_commands(const CondaTransaction& transaction,
                                           const Solution& solution, bool exists,
                                           const std::vector<LockedPackage>& packages,
                                           const User& user, const Services& services);

// Makes an environment of `set` that lasts for this run. Returns its prefix, as programs see it.
Path make_trial_environment(const CondaTransaction& transaction, const LockedSet& set,
                            const User& user, const Services& services);

// The machine that a lock is applied to may have no conda, so the lock must name a micromamba.
bool needs_micromamba(const Lock& lock);

}  // namespace provision
