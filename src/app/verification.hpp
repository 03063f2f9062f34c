#pragma once

#include "app/frontend.hpp"
#include "app/project.hpp"
#include "app/workspace.hpp"
#include "verify/check.hpp"
#include "verify/depth.hpp"

namespace provision {

struct Verification {
  verify::Depth depth = verify::Depth::standard;
  std::vector<Check> checks;
  bool interrupted = false;
  bool lacks_card = false;
  bool failed_before = false;  // An earlier verification failed, and none has passed since.
  size_t unapplied = 0;  // After a failure, it counts the steps that the recipe has yet to take.

  // Returns the first check that failed, or null.
  [[nodiscard]] const Check* cause() const {
    const auto found = std::ranges::find(checks, CheckStatus::fail, &Check::status);
    return found == checks.end() ? nullptr : &*found;
  }
  [[nodiscard]] bool has(CheckStatus status) const {
    return std::ranges::find(checks, status, &Check::status) != checks.end();
  }
  [[nodiscard]] bool met_busy_card() const { return std::ranges::any_of(checks, &Check::busy); }
  [[nodiscard]] bool failed() const {
    return cause() != nullptr || interrupted || (failed_before && met_busy_card());
  }
  // Something was proved, and nothing is left to prove.
  [[nodiscard]] bool verified() const {
    return has(CheckStatus::pass) && !has(CheckStatus::fail) && !has(CheckStatus::deferred) &&
           !met_busy_card() && !interrupted;
  }
};

// These show each stage as it ends, and then the cause of a failure. The request overrides `depth`,
// but checks that have failed are repeated at their depth until they pass.
Verification verify_project(const Workspace& workspace, const RunRequest& request,
                            verify::Depth depth, bool before_reboot, Frontend& frontend);
// Verifies with no recipe, or with the checklist that an image keeps in place of one.
Verification verify_machine(const Machine& machine, const std::optional<image::Checklist>& list,
                            const RunRequest& request, Frontend& frontend);

}  // namespace provision
