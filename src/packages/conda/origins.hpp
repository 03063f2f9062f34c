#pragma once

#include "engine/run/job.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// Makes the records of what `solution` installed name the channels that it stands for, and no
// mirror, staging folder or cache. Without a lock, `locked` is empty.
void restore_conda_origins(const CondaTransaction& transaction, const Solution& solution,
                           const std::vector<LockedPackage>& locked, const Job& job);

// Has the history ask for `specs`, and for no build that only provision's solver chose.
void settle_history(const Path& prefix, const Strings& specs, const Job& job);
// Has it no longer ask for what `solution` removes, which would bind the installs before that.
void forget_requests(const Path& prefix, const Solution& solution, const Job& job);

}  // namespace provision
