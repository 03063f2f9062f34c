#pragma once

#include <map>
#include <string>

#include "doctor/finding.hpp"

namespace provision {

enum class CheckStatus { pass, fail, skipped, deferred };

// Each stage depends on the earlier ones. `recipe` is for a recipe's own checks.
enum class Stage { driver, devices, kernels, libraries, framework, jupyter, recipe };

// This is one result of verification.
struct Check {
  std::string id;
  CheckStatus status = CheckStatus::skipped;
  std::string detail;
  Stage stage = Stage::recipe;
  bool busy = false;                      // It was skipped, since others occupy the card.
  std::map<std::string, double> figures;  // Each name has its unit, as in "gb_per_s".
  std::string output;                     // A failed probe printed this.
  std::vector<Finding> findings;
};

}  // namespace provision
