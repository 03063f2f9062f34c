#pragma once

#include "engine/context.hpp"
#include "packages/pip/dependencies.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// What a pip step comes to, and what that does to the rest of its environment.
struct PipOutcome {
  Solution solution;
  std::map<std::string, std::string> metadata;  // Of each package that it installs.
  // What the packages outside the recipe have now, and would lack.
  std::vector<UnmetDependency> broken;
};

// A METADATA file with just what a solver reads.
std::string wheel_metadata(const std::string& name, const std::string& version,
                           const Strings& requirements, const Strings& extras);

// The requirements of all the steps of its environment.
Strings all_pins_of(const PipTransaction& transaction);

// Adds the removal of the CUDA wheels that the changes leave unused, and finds what they break.
void add_consequences(PipOutcome& outcome, const PipTransaction& transaction,
                      const SitePackages& site, const User& user, const Facts& facts);

// Lets a later look at `site` see the packages as the step will leave them.
void project_outcome(const PipOutcome& outcome, const SitePackages& site, Projection& projection);

}  // namespace provision
