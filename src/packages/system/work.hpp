#pragma once

#include "engine/step.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// PackageWork is what a transaction's requests still ask for, given what is installed.
struct PackageWork {
  std::vector<PackageRequest> install;
  Strings remove;
  Strings hold;
  Strings unhold;
  Strings streams;      // dnf is to enable these.
  Strings mark_manual;  // Only apt has these two.
  Strings mark_automatic;
  std::vector<std::pair<Action, std::string>> findings;
  bool chooses_release = false;   // A driver is missing, or is not all of the wanted release.
  bool lacks_dependency = false;  // Someone has removed a dependency by force.

  [[nodiscard]] bool needs_solver() const {
    return !install.empty() || !remove.empty() || !streams.empty() || chooses_release ||
           lacks_dependency;
  }
  // Adds holds for what `changes` add to held sets or change in them, and drops those of removals.
  void follow(const std::vector<PackageChange>& changes, const PackageTransaction& transaction);
};

struct PackageAnswer {
  Solution solution;
  Strings command;   // It carries out the solution.
  PackageWork work;  // It includes the marks that the solution calls for.
  Strings script;    // The command reads this, if it is dnf's or yum's shell.
  Strings notes;     // The plan shows these.
};

PackageWork assess(const PackageTransaction& transaction, const PackageDatabase& installed);

bool admits_version(const PackageRequest& request, const std::string& version, Scheme scheme);
// Returns whether a glob matches the package, whatever its architecture.
bool is_among(const Strings& globs, const std::string& name);
// Returns the request whose set a package belongs to, or null.
const PackageRequest* set_of(const std::string& name, const PackageTransaction& transaction);

// Returns the request that names a package, by its name or a glob, or null.
const PackageRequest* request_for(const std::string& name, const PackageTransaction& transaction,
                                  const PackageDatabase& installed);

// Returns whether the recipe itself calls for a removal or a downgrade.
bool is_asked_for(const PackageChange& change, const PackageTransaction& transaction,
                  const PackageDatabase& installed);

// Throws an Error if `changes` touch a held package or lower a version without permission.
void require_allowed(const std::vector<PackageChange>& changes,
                     const PackageTransaction& transaction, const PackageDatabase& installed);

// Says that a package which has lost files cannot be installed again.
Error not_offered_again(const std::string& name, const std::string& version);

// Says that `tool` has no such version, or with an empty `version` no package of that name.
Error not_offered(const std::string& tool, const std::string& name, const std::string& version,
                  std::string hint);

}  // namespace provision
