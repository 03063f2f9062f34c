#pragma once

#include "packages/pip/installer.hpp"
#include "packages/pip/sources.hpp"
#include "packages/pip/transaction.hpp"
#include "packages/python/effects.hpp"

namespace provision {

// Throws an Error if pip fails.
void run_pip(const Strings& arguments, const PipTransaction& transaction, const Job& job,
             Sources sources = Sources::usual);

// Such a batch is one package, which is built or comes from no index. It is installed last.
bool stands_alone(const PipBatch& batch);
void install_alone(const PipBatch& batch, const Job& job);

PackageEffects pip_effects(const PipTransaction& transaction, const Job& job);
// Records `solution`, and keeps the source of what it installs.
void expect_of_pip(PackageEffects& effects, const PipTransaction& transaction,
                   const Solution& solution, const Job& job);
// Records what else pip did, and keeps the source of that.
void settle_with_pip(PackageEffects& effects, const PipTransaction& transaction, const Job& job);

// Returns whether the lock has all that `solution` installs.
bool is_locked_for_pip(const Solution& solution, const Job& job);

// These are the wheels of what a solution installs. With them at hand, nothing is removed that a
// failed download would leave missing.
class Wheels {
 public:
  // Fetches or builds them, for `python` if that is set. The environment is not touched.
  Wheels(PipTransaction transaction, const Solution& solution,
         const std::optional<PythonBuild>& python, const Job& job);

  // Returns those for which `is_wanted` holds, or all.
  void install(const std::function<bool(const std::string&)>& is_wanted = {}) const;
  // Returns where they lie, or the root folder if there are none.
  [[nodiscard]] const Path& folder() const { return m_folder; }

 private:
  void install_from_cache(const PipBatch& batch) const;

  PipTransaction m_transaction;
  const Job& m_job;
  Path m_folder;
  std::vector<LockedPackage> m_locked;
  std::vector<PipBatch> m_batches;
};

}  // namespace provision
