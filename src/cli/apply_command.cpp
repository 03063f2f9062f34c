#include <fmt/core.h>

#include "apply/preflight.hpp"
#include "apply/run_lock.hpp"
#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/documents.hpp"
#include "cli/junit.hpp"
#include "cli/plan_text.hpp"
#include "cli/project.hpp"
#include "cli/rebooting.hpp"
#include "cli/verification_text.hpp"
#include "host/system.hpp"

namespace provision::cli {
namespace {

using apply::StepStatus;

Lines failure_text(const plan::Plan& plan, const apply::Report& report) {
  std::map<StepStatus, Strings> steps;
  size_t number = 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    if (plan.steps[i].changes()) {
      steps[report.statuses[i]].push_back(fmt::format("{}. {}", ++number, plan.steps[i].title));
    }
  }
  std::vector<Strings> rows;
  for (const auto& [status, label] :
       {std::pair{StepStatus::done, "done"}, std::pair{StepStatus::failed, "failed"},
        std::pair{StepStatus::not_run, "not run"}}) {
    for (const auto& step : steps[status]) {
      rows.push_back({label, step});
    }
  }
  Lines lines{{}};
  append(lines, table(rows, "   "));
  lines.push_back({report.changed
                       ? "Mend the cause and run the same command again; it goes on from here."
                       : "Nothing was changed.",
                   Tone::strong});
  return lines;
}

bool changes_variables(const plan::Plan& plan, const apply::Report& report) {
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    // A step that found its work done was left out because an installer had done it.
    if (plan.steps[i].changes() && report.statuses[i] != StepStatus::not_run &&
        !plan.steps[i].operations.empty() &&
        std::holds_alternative<EditVariable>(plan.steps[i].operations.front())) {
      return true;
    }
  }
  return false;
}

Lines closing_text(const Verification& verification, size_t changes, const Options& options) {
  Lines lines;
  if (changes > 0) {
    lines.push_back({fmt::format("Applied {}.", count_of(changes, "change")), Tone::good});
  }
  append(lines, verdict_text(verification, options));
  if (!lines.empty()) {
    lines.insert(lines.begin(), Line{});
  }
  return lines;
}

void change_machine(const Workspace& workspace, const plan::Plan& plan, const Options& options,
                    apply::RunLock& lock, Console& console, Outcome& outcome) {
  const Project& project = workspace.project();
  const resources::Services& services = workspace.services();
  apply::require_permission(plan, project.machine, options.allow_destructive);
  refuse_early(workspace, plan, options);
  // Nobody should sign what went to a file unseen.
  if (!options.yes && !options.json && host::is_terminal(host::Stream::err) &&
      !host::is_terminal(host::Stream::out)) {
    console.status(workspace.text_of(plan));
  }
  if (!options.yes &&
      !console.confirm(fmt::format("\nApply {}?", count_of(plan.totals().changes, "change")))) {
    throw Error("not confirmed; nothing was changed", "answer y, or pass --yes");
  }
  console.status({{}});
  lock.require();
  apply::prepare(plan, services, options.lock_timeout);
  wait_for_idle_gpus(workspace, plan, options);
  apply::Journal journal(services.state, project.name, project.machine.root);
  outcome.log = journal.folder() / "log";
  console.start_log(*outcome.log);
  outcome.report = apply::execute(plan, project.goals, services, journal, options.lock_timeout);
}

Exit conclude(const Workspace& workspace, const plan::Plan& plan, const Options& options,
              Console& console, Outcome& outcome) {
  if (!outcome.report.failure.empty()) {
    outcome.name = "failed";
    outcome.findings = report_failure(outcome.report.failure, options.catalog, console);
    console.status(failure_text(plan, outcome.report));
    return outcome.report.changed ? Exit::step_failed : Exit::refused;
  }
  const bool before_reboot = !outcome.report.reboot_because.empty();
  const auto changes =
      static_cast<size_t>(std::ranges::count(outcome.report.statuses, StepStatus::done));
  // The run after a reboot owes the checks that the one before it deferred.
  const auto depth =
      changes > 0 || outcome.follows_reboot ? verify::Depth::standard : verify::Depth::quick;
  outcome.verification = verify_project(workspace, options, depth, before_reboot, console);
  write_junit(outcome.verification, options, console);
  console.result(closing_text(outcome.verification, changes, options));
  if (before_reboot) {
    outcome.name = "reboot_needed";
    console.result(reboot_text(outcome, options));
    return Exit::reboot_needed;
  }
  if (changes_variables(plan, outcome.report)) {
    console.status(
        {{"Restart open terminals and programs: they keep the old variables.", Tone::caution}});
  }
  const bool failed = outcome.verification.cause() != nullptr || outcome.verification.interrupted;
  outcome.name = changes > 0 ? "changed" : "unchanged";
  outcome.name = failed ? "verification_failed" : outcome.name;
  for (const auto& step : plan.steps) {
    if (!step.activation.empty()) {
      outcome.activate.push_back(step.activation);
    }
  }
  return failed ? Exit::not_verified : Exit::done;
}

}  // namespace

Exit apply_recipe(const Options& options, Console& console, std::string& document) {
  require_junit_place(options);
  const Workspace workspace(options, console);
  const Project& project = workspace.project();
  apply::RunLock lock(workspace.services().state);
  const plan::Plan plan = workspace.plan(resources::Depth::solve);
  console.result(workspace.text_of(plan));

  Outcome outcome{.report = {std::vector(plan.steps.size(), StepStatus::unchanged)}};
  // Nobody watches a resumed run, so it leaves a log even if it only verifies.
  if (plan.totals().changes > 0 || options.resumed) {
    change_machine(workspace, plan, options, lock, console, outcome);
  }
  if (const auto& saved = workspace.input().saved) {
    outcome.report.reboot_shown = std::ranges::any_of(
        saved->plan.steps, [](const auto& step) { return includes(step.operations, "reboot"); });
  }
  settle_reboot(workspace, options, console, outcome);
  const Exit exit = conclude(workspace, plan, options, console, outcome);
  if (outcome.log) {
    console.result({{"Log: " + outcome.log->str(), Tone::faint}});
  }
  if (!outcome.activate.empty()) {
    console.result({{}, {"To activate:", Tone::strong}});
    for (const auto& command : outcome.activate) {
      console.result({{"   " + command}});
    }
  }
  if (options.json) {
    document = plan_document(project.name, project.stack, plan, &outcome);
  }
  return exit;
}

Exit run_apply(const Options& options, Console& console) {
  std::string document;
  const Exit exit = apply_recipe(options, console, document);
  console.document(document);
  return exit;
}

}  // namespace provision::cli
