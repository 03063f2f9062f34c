#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"
#include "cli/pruning.hpp"
#include "engine/ledger/tidying.hpp"
#include "engine/run/runs.hpp"
#include "engine/subject.hpp"

namespace provision::cli {

namespace {

std::string outcome_of(const Run& run, bool is_going_on) {
  if (!run.damage.empty()) {
    return "damaged";
  }
  if (run.outcome.empty()) {
    return is_going_on ? "running" : "killed";
  }
  return run.outcome;
}

std::string status_of(const PastStep& step) {
  return step.status.empty() ? "unfinished" : step.status;
}

// Only finished steps count, since any other may or may not have changed its packages.
std::vector<PackageChange> packages_changed_by(const PastStep& step) {
  std::vector<PackageChange> changes;
  for (const auto& effect : step.effects) {
    if (is_package(effect) && step.status == "done" && effect.before != effect.after) {
      changes.push_back({effect.name, effect.before, effect.after});
    }
  }
  return changes;
}

// A Listing holds what all the runs in one listing share.
struct Listing {
  const Services& services;
  RunNumber running = 0;

  [[nodiscard]] Path log_of(const Run& run) const {
    return run_folder(services.state, run.number) / "log";
  }

  [[nodiscard]] Json json_of(const Run& run) const {
    Json steps = Json::array();
    for (const auto& step : run.steps) {
      steps.push_back({{"id", step.origin->id},
                       {"kind", step.origin->kind},
                       {"action", step.action},
                       {"title", step.origin->title},
                       {"status", status_of(step)}});
    }
    return {{"run", run.number},
            {"time", run.time},
            {"command", run.command},
            {"recipe", run.recipe},
            {"outcome", outcome_of(run, run.number == running)},
            {"continues", run.continues != 0 ? Json(run.continues) : Json()},
            {"undoes", run.undoes},
            {"undone_by", run.undone_by != 0 ? Json(run.undone_by) : Json()},
            {"log", log_of(run).str()},
            {"steps", steps}};
  }

  [[nodiscard]] Lines table_of(const std::vector<Run>& runs) const {
    std::vector<Strings> rows{{"run", "time", "command", "recipe", "steps", "outcome"}};
    for (const auto& run : runs) {
      Strings words{run.command};
      for (const auto number : run.undoes) {
        words.push_back(std::to_string(number));
      }
      rows.push_back(
          {std::to_string(run.number), run.time, join(words, " "), run.recipe,
           std::to_string(run.steps.size()),
           replace_all(outcome_of(run, run.number == running), "_", " ") +
               (run.continues != 0 ? fmt::format(", going on from {}", run.continues) : "") +
               (run.undone_by != 0 ? fmt::format(", undone by {}", run.undone_by) : "")});
    }
    Lines lines = table(rows, "");
    lines.front().tone = Tone::strong;
    return lines;
  }

  [[nodiscard]] Lines details_of(const Run& run) const {
    std::vector<Strings> rows;
    rows.reserve(run.steps.size());
    for (const auto& step : run.steps) {
      rows.push_back({status_of(step), step.action + " " + step.origin->title});
    }
    Lines lines = table_of({run});
    lines.emplace_back();
    const Lines steps = table(rows, "   ");
    for (size_t i = 0; i < steps.size(); ++i) {
      lines.push_back(steps[i]);
      for (auto line : packages_text(packages_changed_by(run.steps[i]))) {
        line.text.insert(0, "    ");
        lines.push_back(std::move(line));
      }
    }
    append(lines, {{}, {"Log: " + log_of(run).str(), Tone::faint}});
    return lines;
  }
};

// Pruning starts from the oldest run, because only later runs show whether a run was undone.
Json prune_runs(Workspace& workspace, const Listing& listing, std::vector<Run>& runs,
                const Options& options, Console& console) {
  constexpr uint64_t k_usually_kept = 10;
  const StateFolder& state = workspace.services().state;
  const uint64_t keep = options.keep.value_or(options.older_than ? 0 : k_usually_kept);
  std::vector<Stored> items;
  std::vector<Run> old;
  while (runs.size() > keep) {
    Stored folder = measured(run_folder(state, runs.front().number));
    if (!is_old_enough(folder, options)) {
      break;
    }
    items.push_back(std::move(folder));
    old.push_back(std::move(runs.front()));
    runs.erase(runs.begin());
  }
  LedgerFile& ledger_file = workspace.ledger_file();
  forget_before(ledger_file.ledger,
                runs.empty() ? ledger_file.ledger.through + 1 : runs.front().number);
  append(items, unused_backups(state, ledger_file.ledger, runs));
  Json numbers = Json::array();
  for (const auto& run : old) {
    numbers.push_back(run.number);
  }
  if (!old.empty()) {
    console.result(listing.table_of(old));
    console.result(
        {{}, {"A run that is pruned cannot be undone. `provision remove` still works."}});
  }
  const std::string what =
      count_of(old.size(), "run") + " and " + count_of(items.size() - old.size(), "backup");
  const uint64_t bytes =
      prune_items(items, what, options, console, [&] { ledger_file.save_with_spare(); });
  return {{"runs", numbers}, {"bytes", bytes}, {"done", !options.dry_run}};
}

Lines summary_text(const std::vector<Stored>& backups, const Strings& owners) {
  Lines lines{{},
              {fmt::format("{} of {}. `provision history --prune` deletes old ones.",
                           count_of(backups.size(), "backup"), format_size(bytes_of(backups)))}};
  if (!owners.empty()) {
    lines.push_back({"Recipes that `provision remove` can uninstall: " + join(owners, ", ")});
  }
  return lines;
}

Exit run_history(const Options& options, Console& console) {
  Workspace workspace = Workspace::without_recipe(options, console.events());
  const StateFolder& state = workspace.services().state;
  const bool deletes = options.prune && !options.dry_run;
  const auto lock = deletes ? std::make_unique<RunLock>(state) : nullptr;
  std::vector<Run> runs = checked_runs(state, workspace.ledger_file().ledger);
  Listing listing{workspace.services()};
  if (!deletes && !runs.empty() && host::Files().lock_holder(state.lock_file())) {
    listing.running = runs.back().number;
  }
  console.status(warnings_text(workspace.ledger_file().warnings));
  Json document;
  if (options.prune) {
    document["pruned"] = prune_runs(workspace, listing, runs, options, console);
  } else if (options.run) {
    runs = {run_numbered(runs, *options.run)};
  }
  const std::vector<Stored> backups = backups_in(state);
  const Strings owners = recipes_in(workspace.ledger_file().ledger);
  if (options.json) {
    document["runs"] = Json::array();
    for (const auto& run : runs) {
      document["runs"].push_back(listing.json_of(run));
    }
    document["recipes"] = owners;
    document["backups"] = {{"count", backups.size()}, {"bytes", bytes_of(backups)}};
    console.document(finish(document));
  } else if (options.run) {
    console.result(listing.details_of(runs.front()));
  } else if (!options.prune) {
    console.result(runs.empty() ? Lines{{"No runs are on record in " + state.path().str() + "."}}
                                : listing.table_of(runs));
    console.result(runs.empty() && owners.empty() ? Lines{} : summary_text(backups, owners));
  }
  return Exit::done;
}

void check_history_flags(const Options& options) {
  refuse_if(options.keep && !options.prune, "--keep goes with --prune",
            "add that, or leave it out");
  refuse_if(options.older_than && !options.prune, "--older-than goes with --prune",
            "add that, or leave it out");
  refuse_if(options.run && options.prune, "--prune takes no run",
            "choose them with --keep or --older-than");
}

std::string advice_after_history(const Options& /*options*/) {
  return "`provision history RUN` shows a run, and `provision undo RUN` takes it back.";
}

}  // namespace

Subcommand history_command() {
  return {.name = "history",
          .description = "List past runs, or show one",
          .argument = Argument::run,
          .flags =
              joined({{switch_flag("--prune", "Delete old runs and their backups", &Options::prune),
                       {"--keep", "RUNS", "How many runs --prune keeps (10)",
                        [](Options& options, const std::string& text) {
                          options.keep = number_for("--keep", text);
                        }},
                       older_than_flag()},
                      picked(changing_flags(), {"--yes", "--dry-run"}),
                      place_flags()}),
          .examples = {{"history", "The runs"},
                       {"history --prune --keep 5", "Delete older runs and their backups"}},
          .check = check_history_flags,
          .run = run_history,
          .advice = advice_after_history};
}

}  // namespace provision::cli
