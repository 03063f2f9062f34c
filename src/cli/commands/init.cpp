#include "app/catalog_updates.hpp"
#include "app/target.hpp"
#include "app/workspace.hpp"
#include "cli/command.hpp"
#include "cli/new_recipe.hpp"
#include "cli/questions.hpp"
#include "host/system.hpp"
#include "import/capture.hpp"
#include "import/completion.hpp"
#include "import/import.hpp"
#include "import/starter.hpp"

namespace provision::cli {

namespace {

// Two projects with one name would share their environment and their records.
std::string name_for(const Options& options) {
  if (!options.name.empty()) {
    return options.name;
  }
  // An output such as /dev/stdout is not in a project's folder.
  const bool is_file = options.out_file && !options.out_file->starts_with("/dev/");
  return draft::name_after(is_file ? absolute(*options.out_file).parent() : host::working_folder());
}

draft::Drift drift_in(const Step& step) {
  const bool is_software = includes(split_words("package archive installer"), step.kind);
  const bool only_writes = std::ranges::all_of(step.operations, [](const Operation& operation) {
    return !std::holds_alternative<CustomOperation>(operation);
  });
  return {.title = step.title,
          .findings = step.findings,
          .installs = is_software && step.action != Action::change,
          .is_own_file =
              only_writes && includes(split_words("sysctl kernel_argument modulefile"), step.kind)};
}

draft::Checked drift_of(const draft::Draft& draft, Options options, Console& console) {
  options.purpose = Purpose::check;
  draft::Checked checked;
  try {
    Workspace workspace(Input{options, draft::recipe_of(draft)}, console.events());
    const Plan plan = workspace.plan(Depth::look);
    checked.paths = plan.named.paths;
    for (const auto& step : plan.steps) {
      if (step.changes()) {
        checked.drifts.push_back(drift_in(step));
      }
    }
  } catch (const Error& error) {
    checked.drifts.push_back({.title = error.what(), .is_error = true});
  }
  return checked;
}

Exit run_init(const Options& options, Console& console) {
  require_new_file(options);
  stack::Catalog catalog = catalog_for(options);
  const Machine machine = machine_for(options, {});
  if (options.capture) {
    const auto check = [&](const draft::Draft& draft) { return drift_of(draft, options, console); };
    return hand_over(draft::capture(options.env, name_for(options),
                                    {machine, stack::catalog_rows(options.catalog)},
                                    options.network, catalog, check),
                     options.arguments, options, console);
  }
  CurrentCatalog current(catalog, options, machine, true, console.events());
  const auto resolve = [&](const stack::Request& request) {
    return current.resolve(request, machine.facts);
  };
  Options chosen = options;
  Strings again = options.arguments;
  const bool asks = options.ranges.empty() && !options.yes && !options.json &&
                    host::is_terminal(host::Stream::err);
  if (asks) {
    chosen = ask_for_stack(options, machine.facts, catalog, resolve, console);
    append(again, {"--" + chosen.ranges.begin()->first, chosen.ranges.begin()->second});
    append(again, chosen.jupyter && !options.jupyter ? Strings{"--jupyter"} : Strings{});
  }
  draft::Draft first = draft::starter({chosen.ranges, chosen.cards}, name_for(chosen),
                                      chosen.jupyter, machine.facts, catalog, resolve);
  if (chosen.cards.empty()) {
    draft::serve_nvswitch(first, machine, resolve);
  }
  return hand_over(first, again, chosen, console, asks);
}

void check_init_flags(const Options& options) {
  const bool asks = !options.ranges.empty() || !options.cards.empty() || options.jupyter;
  refuse_if(!options.env.empty() && !options.capture, "--env goes with `init --capture`",
            "--name names a new environment");
  refuse_if(options.capture && (asks || options.facts_file),
            "--capture describes what is installed here, and takes no versions",
            "edit its recipe afterwards");
  check_dry_run_writes_nothing(options);
}

}  // namespace

Subcommand init_command() {
  return {
      .name = "init",
      .description = "Write a first recipe that suits this machine",
      .flags = joined(
          {version_flags(),
           {switch_flag("--jupyter", "Give the environment a Jupyter kernel", &Options::jupyter),
            name_flag(),
            switch_flag("--capture", "Describe the stack that is installed", &Options::capture),
            text_flag("--env", "NAME", "The environment to capture, or its folder", &Options::env),
            out_flag()},
           picked(preview_flags(), {"--facts"}),
           picked(site_flags(), {"--yes", "--root", "--user", "--catalog"}),
           picked(network_flags(), {"--mirror", "--offline"})}),
      .examples = {{"init", "Ask a few questions"},
                   {"init --pytorch 2.5 --out recipe.yaml", "PyTorch 2.5, with what suits it here"},
                   {"init --capture", "Describe what is installed, to copy this machine"}},
      .check = check_init_flags,
      .run = run_init};
}

}  // namespace provision::cli
