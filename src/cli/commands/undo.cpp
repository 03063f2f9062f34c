#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/run_text.hpp"
#include "cli/terminal.hpp"

namespace provision::cli {

namespace {

Lines undo_closing_text(const Plan& plan, const Outcome& outcome) {
  const auto done = std::ranges::count(outcome.report.statuses, StepStatus::done);
  Lines lines;
  if (done > 0) {
    lines = {{}, {fmt::format("Applied {}.", count_of(done, "change")), Tone::good}};
    if (std::ranges::all_of(plan.steps, &Step::reversible)) {
      lines.back().text += fmt::format(" `provision undo {}` reverses this run.", outcome.run);
    }
  }
  return lines;
}

Exit run_undo(const Options& options, Console& console) {
  return take_back_and_report(
      [&](Workspace& workspace) { return choose_undo(workspace, options.run); }, options, console);
}

void check_undo_flags(const Options& options) {
  refuse_if(options.format != "text" && !options.dry_run, "--format goes with --dry-run",
            "add that, or leave it out");
}

std::string advice_after_undo(const Options& options) {
  return options.dry_run ? "" : command_for("history", options) + " lists the runs.";
}

}  // namespace

Exit take_back_and_report(const Chooser& choose, const Options& options, Console& console) {
  Workspace workspace = Workspace::without_recipe(options, console.events());
  if (options.dry_run) {
    choose(workspace);
    return show_plan(workspace, options, console);
  }
  Terminal terminal(options, console);
  Outcome outcome = take_back(workspace, choose, options, terminal);
  Exit exit = outcome.needs_reboot() ? Exit::reboot_needed : Exit::done;
  if (outcome.has_failed()) {
    exit = report_failed_run(outcome, options, console);
  } else {
    console.news(undo_closing_text(outcome.plan, outcome));
    console.result(outcome.needs_reboot() ? reboot_text(outcome, options) : Lines{});
    console.status(restart_text(outcome));
  }
  if (outcome.log && outcome.plan.totals().changes > 0) {
    console.news({{"Log: " + outcome.log->str(), Tone::faint}});
  }
  if (options.json) {
    console.document(run_document(workspace, std::move(outcome)));
  }
  return exit;
}

Subcommand undo_command() {
  return {.name = "undo",
          .description = "Take back a run, by default the last",
          .argument = Argument::run,
          .purpose = Purpose::undo,
          .flags = joined({changing_flags(),
                           {format_flag({"text", "markdown", "html"})},
                           picked(recipe_flags(), {"--set", "--set-file"}),
                           place_flags(),
                           network_flags()}),
          .examples = {{"undo --dry-run", "Show what would be taken back"},
                       {"undo 1", "Take back run 1"}},
          .check = check_undo_flags,
          .run = run_undo,
          .advice = advice_after_undo};
}

}  // namespace provision::cli
