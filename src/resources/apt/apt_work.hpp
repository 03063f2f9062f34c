#pragma once

#include "model/step.hpp"
#include "resources/apt/dpkg_database.hpp"

namespace provision::resources {

// What a transaction's requests still ask for, given what is installed.
struct AptWork {
  std::vector<AptRequest> install;
  Strings remove;
  Strings hold;
  Strings unhold;
  Strings mark_manual;
  Strings mark_automatic;
  std::vector<std::pair<Action, std::string>> findings;

  [[nodiscard]] bool needs_solver() const { return !install.empty() || !remove.empty(); }
  // Holds what `changes` add to held sets or change in them, and not what they remove.
  void follow(const std::vector<PackageChange>& changes, const AptTransaction& transaction);
  // The apt-mark commands that follow the transaction.
  [[nodiscard]] std::vector<Strings> mark_commands() const;
};

AptWork assess(const AptTransaction& transaction, const DpkgDatabase& installed);

// Whether a glob matches the package, whatever its architecture.
bool is_among(const Strings& globs, const std::string& name);
// The request whose set a package belongs to; null if there is none.
const AptRequest* set_of(const std::string& name, const AptTransaction& transaction);

// The request that names a package, by its name or a glob; null if none does.
const AptRequest* request_for(const std::string& name, const AptTransaction& transaction,
                              const DpkgDatabase& installed);

}  // namespace provision::resources
