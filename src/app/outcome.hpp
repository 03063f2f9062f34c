#pragma once

#include "app/verification.hpp"
#include "engine/run/executor.hpp"

namespace provision {

// How a run has gone.
struct Outcome {
  std::string name;               // As `history` and the JSON documents give it.
  Plan plan;                      // If the repair has failed, this is the repair's.
  Report report;                  // Of that plan.
  std::vector<Step> repairs;      // Those that came before it.
  std::vector<Finding> findings;  // Of a failed step.
  Verification verification;
  bool follows_reboot = false;
  bool rebooting = false;
  Strings activate;  // The commands that activate the recipe's environments.
  std::optional<Path> log;
  RunNumber run = 0;  // 0 if there was none.

  [[nodiscard]] bool has_failed() const { return !report.failure.empty(); }
  [[nodiscard]] bool needs_reboot() const { return !report.reboot_because.empty(); }
  [[nodiscard]] size_t changes() const {
    return static_cast<size_t>(std::ranges::count(report.statuses, StepStatus::done));
  }
};

}  // namespace provision
