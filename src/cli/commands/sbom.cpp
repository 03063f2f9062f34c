#include "lock/sbom.hpp"

#include <fmt/core.h>

#include "app/workspace.hpp"
#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_text.hpp"
#include "host/system.hpp"
#include "util/redact.hpp"

namespace provision::cli {

namespace {

// An SBOM bears the recipe's name, so it is refused for a recipe that was never applied. After
// drift it is still of use, and lists what is there.
void require_applied(Workspace& workspace, const Options& options, Console& console) {
  const Project& project = workspace.project();
  const Plan plan = make_plan(project.goals, workspace.services(), Depth::look);
  Strings differences;
  bool has_any = false;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    const Wants wants = project.goals[i]->wants();
    if (project.goals[i]->absent || (!wants.packages && wants.files.empty())) {
      continue;
    }
    has_any = has_any || step.action != Action::create;
    if (step.changes()) {
      differences.push_back(step.title + ": " + step.why());
    }
  }
  if (!differences.empty() &&
      (!has_any || !includes(recipes_in(workspace.ledger_file().ledger), project.name))) {
    throw Error(Problem{project.name + " is not applied here, so its SBOM would lack its packages",
                        "run " + command_for("apply", options) + " first",
                        {},
                        differences});
  }
  console.status(warnings_text(differences));
}

Exit run_sbom(const Options& options, Console& console) {
  if (options.out_file) {
    require_replaceable(*options.out_file, "SBOM", lock::is_own_sbom);
  }
  Workspace workspace(options, console.events());
  require_applied(workspace, options, console);
  const Project& project = workspace.project();
  const Input& input = workspace.input();
  const lock::LockFile locks =
      input.lock ? *input.lock : read_lock(lock_path(input)).value_or(lock::LockFile{});
  const auto items =
      lock::take_inventory(project.goals, locks.find(project.machine.facts), workspace.services());
  const std::string text =
      lock::write_sbom(project.name, items, project.machine.facts, options.version);
  if (options.out_file) {
    write_output(*options.out_file, text, k_file_mode);
  }
  if (options.json || !options.out_file) {
    console.document(text);
  }
  const auto unhashed =
      std::ranges::count_if(items, [](const InstalledItem& item) { return item.sha256.empty(); });
  console.status(
      {{fmt::format(
            "{}{}.", count_of(items.size(), "component"),
            unhashed == 0 ? "" : fmt::format("; for {}, no lock or index has the hash", unhashed)),
        Tone::faint}});
  return Exit::done;
}

std::string advice_after_sbom(const Options& /*options*/) {
  return "give it to a scanner that reads CycloneDX.";
}

}  // namespace

Subcommand sbom_command() {
  return {.name = "sbom",
          .description = "Print what is installed, as CycloneDX JSON",
          .argument = Argument::recipe,
          .flags = joined({{out_flag()},
                           picked(planning_flags(), {"--locked", "--lock-file"}),
                           recipe_flags(),
                           place_flags()}),
          .examples = {{"sbom recipe.yaml --out sbom.json", "After the recipe is applied"}},
          .check = check_dry_run_writes_nothing,
          .run = run_sbom,
          .advice = advice_after_sbom};
}

}  // namespace provision::cli
