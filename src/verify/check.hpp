#pragma once

#include <map>
#include <string>

#include "doctor/finding.hpp"

namespace provision {

enum class CheckStatus { pass, fail, skipped, deferred };

// In the order in which one depends on another. `recipe` is for a recipe's own checks.
enum class Stage { driver, devices, kernels, libraries, framework, jupyter, recipe };

// One result of verification.
struct Check {
  std::string id;
  CheckStatus status = CheckStatus::skipped;
  std::string detail;
  Stage stage = Stage::recipe;
  bool busy = false;                      // Skipped, since others occupy the card.
  std::map<std::string, double> figures;  // By name with unit: "gb_per_s".
  std::string output;                     // What a failed probe printed.
  std::vector<Finding> findings;
};

}  // namespace provision
