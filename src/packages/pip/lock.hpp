#pragma once

#include "engine/context.hpp"
#include "engine/package_manager.hpp"
#include "packages/pip/outcome.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// Returns the files that pip would take, on top of the `earlier` steps' packages. Unless the Python
// `is_new`, what pip has installed there counts for nothing. The Python is as programs see it.
std::vector<LockedPackage> lock_with_pip(const PipTransaction& transaction, bool is_new,
                                         const std::vector<LockedPackage>& earlier,
                                         const User& user, const Services& services);

// Returns what makes a Python hold a locked set. Other packages stay.
Solution locked_pip_changes(const LockedSet& set, const SitePackages& site);
// Does the same with what follows from it, such as the removal of old CUDA wheels.
PipOutcome locked_pip_outcome(const LockedSet& set, const PipTransaction& transaction,
                              const SitePackages& site, const User& user, const Facts& facts);
// Returns what installs `packages` from `folder`: wheels first, then what has to be built.
std::vector<Strings> locked_pip_arguments(const PipTransaction& transaction,
                                          const std::vector<LockedPackage>& packages,
                                          std::string_view folder);

// A Python that an earlier step brings is made anew for the lock. It is unset for any other.
std::optional<Path> trial_python_for(const Path& python, const User& user, LockContext& context);

}  // namespace provision
