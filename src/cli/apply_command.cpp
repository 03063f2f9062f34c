#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/changing.hpp"
#include "cli/defaults.hpp"
#include "cli/junit.hpp"
#include "cli/rebooting.hpp"
#include "cli/verification_text.hpp"

namespace provision::cli {
namespace {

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

Exit conclude(const Workspace& workspace, const Plan& plan, const Options& options,
              Console& console, Outcome& outcome) {
  const bool before_reboot = !outcome.report.reboot_because.empty();
  const auto changes =
      static_cast<size_t>(std::ranges::count(outcome.report.statuses, StepStatus::done));
  // The run after a reboot owes the checks that the one before it deferred.
  const auto depth =
      changes > 0 || outcome.follows_reboot ? verify::Depth::standard : verify::Depth::quick;
  outcome.verification = verify_project(workspace, options, depth, before_reboot, console);
  try {
    write_junit(outcome.verification, options, console);
  } catch (const Error& error) {
    console.note_lost_output(error.problems().front());
  }
  const bool failed = outcome.verification.failed();
  const Lines closing = closing_text(outcome.verification, changes, options);
  failed ? console.result(closing) : console.news(closing);
  if (before_reboot) {
    outcome.name = "reboot_needed";
    console.result(reboot_text(outcome, options));
    return Exit::reboot_needed;
  }
  outcome.name = changes > 0 ? "changed" : "unchanged";
  if (failed) {
    outcome.name = k_verification_failed;
    console.log("Outcome: " + outcome.name);
    if (outcome.run != 0) {
      warn_of_failure(console,
                      [&] { record_failed_verification(workspace.services().state, outcome.run); });
    }
  }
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
  Workspace workspace(options, console);
  Changer changer(workspace, options, console);
  Outcome& outcome = changer.outcome;
  Plan plan;
  if (changer.repair()) {
    plan = workspace.plan(Depth::solve);
    changer.carry_out(plan);
  }
  if (const auto& saved = workspace.input().saved) {
    outcome.report.reboot_shown = std::ranges::any_of(saved->plan.steps, [](const auto& step) {
      return !step.operations.empty() && step.operations.front().record.type == type_of(Reboot{});
    });
  }
  settle_reboot(workspace, options, console, outcome);
  const Exit exit = outcome.report.failure.empty()
                        ? conclude(workspace, plan, options, console, outcome)
                        : changer.report_failure();
  if (exit == Exit::done || exit == Exit::not_verified) {
    console.status(changer.advice());
  }
  if (exit == Exit::done && is_state_temporary(workspace.input().options)) {
    outcome.log.reset();
  }
  if (outcome.log) {
    const Lines log{{"Log: " + outcome.log->str(), Tone::faint}};
    exit == Exit::done ? console.news(log) : console.result(log);
  }
  if (exit == Exit::done && !options.resumed && !options.fix) {
    advise(outcome.name == "changed"
               ? command_for("check", options) + " reports any drift, and " +
                     command_for("undo", options) + " takes this run back."
               : "after an edit, " + command_for("plan", options) + " shows what it changes.",
           options, console);
  }
  if (!outcome.activate.empty()) {
    console.news({{}, {"To activate:", Tone::strong}});
    for (const auto& command : outcome.activate) {
      console.news({{"   " + command}});
    }
  }
  if (options.json) {
    document = changer.document();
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
