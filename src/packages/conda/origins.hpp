#pragma once

#include "engine/run/job.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// Rewrites the records of what `solution` installed to name their real channels, in place of a
// mirror, staging folder or cache. Without a lock, `locked` is empty.
void restore_conda_origins(const CondaTransaction& transaction, const Solution& solution,
                           const std::vector<LockedPackage>& locked, const Job& job);

// Makes the history ask for `specs`, and for no build that only provision's solver chose.
void settle_history(const Path& prefix, const Strings& specs, const Job& job);
// Drops the history's requests for what `solution` removes, which would constrain the installs that
// come before the removal.
void forget_requests(const Path& prefix, const Solution& solution, const Job& job);

}  // namespace provision
