#pragma once

#include "engine/run/job.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

void apply_with_conda(const CondaTransaction& transaction, const ChangePackages& change,
                      const Job& job);
void apply_with_pip(const PipTransaction& planned, const ChangePackages& change, const Job& job);

// What fails ahead of the plan's order may lack something that an earlier step brings.
template <typename Solve>
auto solve_in_time(const Job& job, const Solve& solve) {
  try {
    return solve();
  } catch (const Error&) {
    if (!job.fall_in_line()) {
      throw;
    }
  }
  return solve();
}

}  // namespace provision
