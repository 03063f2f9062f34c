#pragma once

#include "engine/run/intents.hpp"
#include "engine/run/job.hpp"
#include "packages/system/locked_work.hpp"
#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

// A PackageLock names the files that show that a package manager is at work.
struct PackageLock {
  std::string owner;
  Strings files;  // These are locked with fcntl.
  std::optional<Path> pid_file;
};

// Says who holds the lock while it waits, and throws an Error after `timeout`.
void wait_for_lock(const PackageLock& lock, const Services& services, std::chrono::seconds timeout);

// Returns what the step's locked set still needs, with its files fetched, or nothing if unlocked.
LockedWork fetch_locked(const PackageTransaction& transaction, const PackageWork& work,
                        const PackageDatabase& installed, const Solution& shown, const Job& job);

// Returns the versions that a change of driver replaces, and that the backups do not hold yet.
std::vector<PackageChange> versions_to_keep(const std::vector<PackageChange>& changes,
                                            const Job& job);
// Puts a package's file among the backups. `file` is on this machine.
void keep_package_file(const std::string& name, const std::string& version, const Path& file,
                       const Job& job);

// Notes which of the versions that `changes` install come from a file.
void record_package_files(const PackageTransaction& transaction,
                          const std::vector<PackageChange>& changes,
                          const PackageDatabase& installed, const Job& job);

// The recorder journals what is about to happen to the system's packages, and later what else did.
class PackageRecorder {
 public:
  PackageRecorder(const PackageTransaction& transaction, const PackageDatabase& before,
                  const Job& job)
      : m_transaction(transaction), m_before(before), m_job(job) {}

  void expect(const std::vector<PackageChange>& changes, const PackageWork& work);
  // Records what the package manager did differently from what was expected.
  void settle();

 private:
  void add(Effects& effects, const InstalledPackage& after);

  const PackageTransaction& m_transaction;
  const PackageDatabase& m_before;
  const Job& m_job;
  std::map<std::string, std::string> m_recorded;  // It maps an effect's key to its recorded state.
};

}  // namespace provision
