#pragma once

#include "apply/journal.hpp"
#include "plan/plan.hpp"

namespace provision::apply {

enum class StepStatus { unchanged, done, failed, not_run };

std::string_view name_of(StepStatus status);

struct Report {
  std::vector<StepStatus> statuses;  // One for each step of the plan.
  std::vector<Problem> failure;
  bool changed = false;       // Whether anything may have been changed.
  Strings reboot_because;     // Not empty if the run has stopped for a reboot.
  bool reboot_shown = false;  // Whether the plan foresaw it.
};

// Takes the plan's steps one at a time, and stops at the first that fails or at a reboot. `goals`
// are those that the plan was made from: a step has failed unless its goal is met afterwards.
Report execute(const plan::Plan& plan, const resources::Goals& goals,
               const resources::Services& services, Journal& journal,
               std::chrono::seconds lock_timeout);

}  // namespace provision::apply
