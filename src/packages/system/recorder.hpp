#pragma once

#include "engine/run/intents.hpp"
#include "packages/system/work.hpp"

namespace provision {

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
