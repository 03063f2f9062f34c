#pragma once

#include "apply/job.hpp"

namespace provision::apply {

// Makes the records of what `solution` installed name the channels that it stands for, and no
// mirror, staging folder or cache. Without a lock, `locked` is empty.
void restore_conda_origins(const Path& prefix, const Solution& solution,
                           const std::vector<LockedPackage>& locked, const Job& job);

}  // namespace provision::apply
