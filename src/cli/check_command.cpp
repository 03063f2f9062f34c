#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/documents.hpp"
#include "cli/metrics.hpp"
#include "cli/pending_verification.hpp"
#include "cli/plan_text.hpp"

namespace provision::cli {

Exit run_check(const Options& options, Console& console) {
  Metrics metrics(options);
  Workspace workspace(options, console);
  const Project& project = workspace.project();
  Plan plan = workspace.plan(Depth::look);
  metrics.write(project.name, plan);
  const size_t changes = plan.totals().changes;
  const bool has_failed =
      project.stack.needs_gpu &&
      PendingVerification(workspace.services().state, project.name).has_failed();
  if (has_failed) {
    plan.warnings.push_back(fmt::format("the last verification of {} failed; {} repeats it",
                                        project.name, command_for("verify", options)));
  }
  if (options.json) {
    console.document(plan_document(project.name, project.stack, plan));
  } else if (changes == 0 && has_failed) {
    console.result({{"No step has drifted, but " + plan.warnings.back() + ".", Tone::caution}});
  } else if (changes == 0) {
    console.news({{fmt::format("No drift: everything is as {} says.", project.name), Tone::good}});
  } else {
    console.result(drift_text(plan));
    console.result({{fmt::format("Drift in {} of {}. {} shows what would fix it.", changes,
                                 count_of(plan.steps.size(), "step"), command_for("plan", options)),
                     Tone::strong}});
  }
  if (!options.json) {
    console.result(leftovers_text(plan));
  }
  return changes == 0 ? Exit::done : Exit::drift;
}

}  // namespace provision::cli
