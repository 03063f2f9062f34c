// `undo` and `remove`.

#include <fmt/core.h>

#include "cli/changing.hpp"
#include "cli/rebooting.hpp"

namespace provision::cli {
namespace {

Effects effects_of(const std::vector<Run>& runs) {
  Effects effects;
  for (const auto& run : runs) {
    for (const auto& step : run.steps) {
      append(effects, step.effects);
    }
  }
  return merged(effects);
}

// What was deleted with no backup is known not to come back. What a command did is not known.
Strings deletions_of(const std::vector<Run>& runs) {
  Strings deletions;
  for (const auto& run : runs) {
    for (const auto& step : run.steps) {
      for (const auto& effect : step.effects) {
        if (effect.subject == subjects::k_loss && step.status == "done" &&
            step.action == name_of(Action::remove)) {
          deletions.push_back(effect.detail);
        }
      }
    }
  }
  return deletions;
}

// Otherwise an earlier run would be taken for the last.
void require_later_journals(RunNumber chosen, const std::vector<Run>& runs, const Ledger& ledger) {
  for (auto each = ledger.journal_lines.upper_bound(chosen); each != ledger.journal_lines.end();
       ++each) {
    if (!std::ranges::binary_search(runs, each->first, {}, &Run::number)) {
      throw Error(fmt::format("the journal of run {} is gone", each->first),
                  "name the run to undo; `provision remove` takes away what a recipe owns");
    }
  }
}

std::string subject_of(const std::vector<Run>& runs) {
  Strings numbers;
  for (const auto& run : runs) {
    numbers.push_back(std::to_string(run.number));
  }
  return fmt::format("undo {} {} ({} {}, {})", runs.size() > 1 ? "runs" : "run",
                     join(numbers, ", "), runs.front().command, runs.front().recipe,
                     runs.front().time);
}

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

// `choose` tells the workspace what to take back, and returns the runs that this undoes.
Exit take_back(const Options& options, Console& console,
               const std::function<std::vector<RunNumber>(Workspace&)>& choose) {
  Workspace workspace = Workspace::without_recipe(options, console);
  if (options.dry_run) {
    choose(workspace);
    return show_plan(workspace, options, console);
  }
  Changer changer(workspace, options, console);
  const std::vector<RunNumber> undoes = choose(workspace);
  Outcome& outcome = changer.outcome;
  Plan plan;
  if (changer.repair()) {
    plan = workspace.plan(Depth::solve);
    changer.carry_out(plan, undoes);
  }
  Exit exit = Exit::done;
  if (outcome.report.failure.empty()) {
    outcome.name = plan.totals().changes > 0 ? "changed" : "unchanged";
    console.news(undo_closing_text(plan, outcome));
    if (!outcome.report.reboot_because.empty()) {
      outcome.name = "reboot_needed";
      exit = Exit::reboot_needed;
      console.result(reboot_text(outcome, options));
    }
    console.status(changer.advice());
  } else {
    exit = changer.report_failure();
  }
  if (outcome.log && plan.totals().changes > 0) {
    console.news({{"Log: " + outcome.log->str(), Tone::faint}});
  }
  if (options.json) {
    console.document(changer.document());
  }
  return exit;
}

}  // namespace

Exit run_undo(const Options& options, Console& console) {
  return take_back(options, console, [&](Workspace& workspace) {
    const Ledger& ledger = workspace.ledger_file().ledger;
    const auto all = checked_runs(workspace.services().state, ledger);
    const auto runs = runs_to_undo(all, options.run);
    if (!options.run) {
      require_later_journals(runs.back().number, all, ledger);
    }
    workspace.undo(runs.front().recipe, effects_of(runs), subject_of(runs), deletions_of(runs));
    std::vector<RunNumber> numbers;
    std::ranges::transform(runs, std::back_inserter(numbers), &Run::number);
    return numbers;
  });
}

Exit run_remove(const Options& options, Console& console) {
  return take_back(options, console, [&](Workspace& workspace) {
    workspace.remove(options.recipe);
    return std::vector<RunNumber>{};
  });
}

}  // namespace provision::cli
