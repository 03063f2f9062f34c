#include "cli/review.hpp"

#include <set>

#include "cli/plan_text.hpp"
#include "cli/run_text.hpp"
#include "engine/run/idle.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

std::string safe(std::string_view text) {
  return printable(redact(text));
}

Strings risks_of(const Step& step) {
  const auto packages = step.packages();
  const auto removed = std::ranges::count_if(packages, &PackageChange::removes);
  const auto lowered = std::ranges::count_if(packages, &PackageChange::lowers);
  Strings risks;
  for (const auto& [applies, risk] : std::initializer_list<std::pair<bool, std::string>>{
           {step.destructive, "deletes with no backup"},
           {removed > 0, "removes " + count_of(removed, "package")},
           {lowered > 0, "downgrades " + count_of(lowered, "package")},
           {step.disturbs_gpus, "interrupts work on the GPUs"},
           {step.needs_reboot, "needs a reboot"},
           {!step.reversible, "cannot be undone"}}) {
    if (applies) {
      risks.push_back(risk);
    }
  }
  return risks;
}

std::vector<ReviewStep> steps_of(const Plan& plan, const Machine& machine) {
  std::vector<ReviewStep> steps;
  // A step with nothing to do has no number, so it maps to the steps that it waits for.
  std::map<std::string, std::set<size_t>> numbers;
  for (const auto& step : plan.steps) {
    std::set<size_t> follows;
    for (const auto& id : step.waits_for) {
      follows.insert(numbers[id].begin(), numbers[id].end());
    }
    if (step.changes()) {
      steps.push_back({steps.size() + 1,
                       safe(action_text(step)),
                       marks_of(step, machine),
                       risks_of(step),
                       step_text(step, machine),
                       {follows.begin(), follows.end()}});
      for (auto& line : steps.back().body) {
        line.text = safe(line.text);
      }
      follows = {steps.size()};
    }
    numbers[step.id] = follows;
  }
  return steps;
}

}  // namespace

Review review_of(const Workspace& workspace, const Plan& plan,
                 const std::optional<Sha256>& saved_as) {
  const Project& project = workspace.project();
  Review review{.heading = safe(heading_of(workspace)),
                .summary = {{"changes", changes_text(plan)}},
                .steps = steps_of(plan, project.machine)};
  append(review.summary, summary_rows(plan, project.machine));
  for (const auto& command : plan.checks) {
    review.summary.push_back({"verifies with", safe(command_line(command))});
  }
  if (saved_as) {
    review.summary.push_back({"saved plan", "sha256 " + saved_as->hex()});
  }
  for (const auto& choice : project.stack.choices) {
    review.stack.push_back(
        {choice.component, safe(choice.version), safe(choice.from), safe(choice.why)});
  }
  for (const auto& warning : plan.warnings) {
    review.warnings.push_back(safe(warning));
  }
  for (const auto& process : plan.gpu_processes.value_or(std::vector<host::GpuProcess>{})) {
    review.warnings.push_back("on the GPUs now: " + safe(provision::describe(process)));
  }
  return review;
}

std::string escape_markup(std::string_view text) {
  const std::string plain = replace_all(replace_all(text, "&", "&amp;"), "\"", "&quot;");
  return replace_all(replace_all(plain, "<", "&lt;"), ">", "&gt;");
}

}  // namespace provision::cli
