#pragma once

#include "engine/step.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// What a transaction's requests still ask for, given what is installed.
struct PackageWork {
  std::vector<PackageRequest> install;
  Strings remove;
  Strings hold;
  Strings unhold;
  Strings streams;      // dnf's, to enable.
  Strings mark_manual;  // These two are apt's.
  Strings mark_automatic;
  std::vector<std::pair<Action, std::string>> findings;
  bool chooses_release = false;   // A driver is missing, or is not the one release that is wanted.
  bool lacks_dependency = false;  // Someone has removed one by force.

  [[nodiscard]] bool needs_solver() const {
    return !install.empty() || !remove.empty() || !streams.empty() || chooses_release ||
           lacks_dependency;
  }
  // Holds what `changes` add to held sets or change in them, and not what they remove.
  void follow(const std::vector<PackageChange>& changes, const PackageTransaction& transaction);
};

struct PackageAnswer {
  Solution solution;
  Strings command;   // What carries it out.
  PackageWork work;  // With the marks that the solution calls for.
  Strings script;    // What the command reads, if it is a shell.
  Strings notes;     // For the reader of the plan.
};

PackageWork assess(const PackageTransaction& transaction, const PackageDatabase& installed);

bool admits_version(const PackageRequest& request, const std::string& version, Scheme scheme);
// Whether a glob matches the package, whatever its architecture.
bool is_among(const Strings& globs, const std::string& name);
// The request whose set a package belongs to; null if there is none.
const PackageRequest* set_of(const std::string& name, const PackageTransaction& transaction);

// The request that names a package, by its name or a glob; null if none does.
const PackageRequest* request_for(const std::string& name, const PackageTransaction& transaction,
                                  const PackageDatabase& installed);

// Whether the recipe itself calls for a removal or a downgrade.
bool is_asked_for(const PackageChange& change, const PackageTransaction& transaction,
                  const PackageDatabase& installed);

// Throws an Error if `changes` touch a held package or lower a version without the recipe's leave.
void require_allowed(const std::vector<PackageChange>& changes,
                     const PackageTransaction& transaction, const PackageDatabase& installed);

// That a package which has lost files cannot be installed again.
Error not_offered_again(const std::string& name, const std::string& version);

// Says that `tool` has no such version, or with an empty `version` no package of that name.
Error not_offered(const std::string& tool, const std::string& name, const std::string& version,
                  std::string hint);

}  // namespace provision
