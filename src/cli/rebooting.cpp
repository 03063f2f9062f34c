#include "cli/rebooting.hpp"

#include <fmt/core.h>

#include "app/resume.hpp"
#include "cli/changing.hpp"
#include "cli/commands.hpp"
#include "cli/configuration.hpp"
#include "cli/defaults.hpp"
#include "engine/run/idle.hpp"
#include "engine/run/preflight.hpp"
#include "host/files.hpp"
#include "host/system.hpp"
#include "kinds/reboot.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

// Those that decide the way to the network, and which conda is used and where.
std::map<std::string, std::string> lasting_variables() {
  std::map<std::string, std::string> variables;
  for (const auto& name : split_words(
           "http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY "
           "SSL_CERT_DIR PATH HOME LANG CONDA_EXE CONDA_ENVS_PATH CONDA_ENVS_DIRS CONDA_PKGS_DIRS "
           "CONDARC MAMBA_EXE MAMBA_ROOT_PREFIX PIP_CONFIG_FILE PIP_INDEX_URL PROVISION_MIRROR "
           "PROVISION_PROXY")) {
    if (const auto value = host::environment_variable(name)) {
      variables[name] = *value;
    }
  }
  if (const auto file = host::environment_variable("PROVISION_CONFIG")) {
    variables["PROVISION_CONFIG"] = absolute(*file).str();
  }
  if (host::is_windows()) {
    variables.erase("PATH");  // The registry's is newer.
  }
  return variables;
}

// What is kept for the next boot holds the way to a secret, and never the secret.
void require_lasting_variables(const recipe::Recipe& recipe, const Options& options) {
  for (const auto& variable : recipe.given) {
    const std::string& name = variable.first;
    const auto file = options.variable_files.find(name);
    const bool lasts =
        file == options.variable_files.end()
            ? !includes(recipe.secrets, name)
            : file->second != "-" &&
                  host::Files().follow(absolute(file->second)).type == FileType::regular;
    if (!lasts) {
      throw Error(fmt::format("--reboot does not keep '{}' for the run after the reboot", name),
                  fmt::format("give --set-file {}=FILE a file that outlasts it", name));
    }
  }
}

Resumption resumption_of(const Workspace& workspace, const Options& options) {
  const Project& project = workspace.project();
  Resumption run{options.arguments,
                 host::working_folder(),
                 project.texts,
                 lasting_variables(),
                 {{"--state-dir", state_directory(options, project.machine)},
                  {"--cache-dir", cache_directory(options, project.machine)}},
                 project.machine.target_user().name};
  if (options.catalog && !workspace.input().is_bundle) {
    run.paths["--catalog"] = *options.catalog;
  }
  for (const auto& [name, value] : workspace.input().recipe.given) {
    if (const auto file = options.variable_files.find(name); file != options.variable_files.end()) {
      run.paths["--set-file=" + name] = absolute(file->second);
    } else if (!workspace.input().options.choices.variables.contains(name)) {
      // It came from the environment.
      run.arguments.insert(run.arguments.begin(), fmt::format("--set={}={}", name, value));
    }
  }
  return run;
}

Options options_of(const Resumption& run, const std::string& version) {
  Strings arguments = run.arguments;
  // Of a flag that is given twice, the last counts. What follows "--" is no flag.
  auto end = std::ranges::find(arguments, "--");
  for (const auto& [flag, path] : run.paths) {
    end = arguments.insert(end, flag + "=" + path.str()) + 1;
  }
  Options options = parse_options(arguments, version);
  add_configured_defaults(options);
  options.choices.folder = run.folder;
  options.choices.texts = run.texts;
  if (options.junit_file && options.junit_file != "-") {
    options.junit_file = (run.folder / *options.junit_file).str();
  }
  for (auto& old : options.replaced) {
    old = host::Files().follow(run.folder / old).type == FileType::regular
              ? (run.folder / old).str()
              : old;
  }
  options.user = run.user;
  options.yes = options.resumed = true;
  options.reboot = options.json = false;
  return options;
}

Sha256 identity_of(const Workspace& workspace, const Options& options) {
  Strings parts = options.choices.extras;
  for (const auto& [name, value] : workspace.input().recipe.given) {
    append(parts, {name, value});
  }
  for (const auto& entry : workspace.project().texts) {
    parts.push_back(entry.second.text);
  }
  return Sha256::of(hide_secrets(join(parts, "\n")));
}

// Work may have started on the GPUs since the run began.
bool may_reboot_now(const Services& services, const Options& options, Console& console) {
  try {
    if (!options.allow_busy) {
      require_idle_gpus(services, options.wait_idle);
    }
    return true;
  } catch (const Failure& error) {
    console.problems(error.problems());
    return false;
  }
}

}  // namespace

void refuse_early(const Workspace& workspace, const Plan& plan, const Options& options) {
  if (options.reboot && std::ranges::any_of(plan.steps, reboots)) {
    require_means_to_reboot(workspace.project().machine);
    require_lasting_variables(workspace.input().recipe, options);
  }
  if (options.wait_idle.count() == 0) {
    wait_for_idle_gpus(workspace, plan, options);
  }
}

void wait_for_idle_gpus(const Workspace& workspace, const Plan& plan, const Options& options) {
  if (plan.gpu_processes && !options.allow_busy) {
    require_idle_gpus(workspace.services(), options.wait_idle);
    require_unchanged(plan, workspace.services());  // The wait may have been long.
  }
}

void settle_reboot(const Workspace& workspace, const Options& options, Console& console,
                   Outcome& outcome) {
  Report& report = outcome.report;
  const Services& services = workspace.services();
  const RebootRequest request(services, identity_of(workspace, options));
  if (!report.failure.empty()) {
    return;
  }
  try {
    if (report.reboot_because.empty()) {
      outcome.follows_reboot = request.forget();
      return;
    }
    // The steps after a reboot may themselves call for one.
    const bool is_new = !services.state.reboot_owed(services.machine.facts.boot_id).empty();
    if ((options.resumed && !is_new) || request.was_in_vain(report.reboot_because)) {
      throw Error(Problem{"the machine has rebooted, and a reboot is still needed",
                          "fix the cause, or be at the console if a key awaits enrolment; then "
                          "reboot, and run this again",
                          {},
                          report.reboot_because});
    }
    request.record(report.reboot_because);
    if (options.reboot && report.reboot_shown && may_reboot_now(services, options, console)) {
      console.status({{"Rebooting.", Tone::strong}});
      reboot_and_resume(resumption_of(workspace, options), services);
      outcome.rebooting = true;
    }
  } catch (const Failure& error) {
    report.failure = error.problems();
    report.changed = true;  // By this run, or by the one that it goes on from.
  }
}

Lines reboot_text(const Outcome& outcome, const Options& options) {
  Lines lines{{},
              {"A reboot is needed: " + join(outcome.report.reboot_because, "; "), Tone::caution}};
  if (outcome.rebooting) {
    lines.push_back({host::is_windows()
                         ? "The run goes on when you sign in after it."
                         : "The run goes on after it; see `journalctl -u provision-resume`.",
                     Tone::strong});
    return lines;
  }
  if (options.reboot && !outcome.report.reboot_shown) {
    lines.push_back({"The plan did not show it, so --reboot does not take it in this run."});
  }
  lines.push_back({options.command == "undo"
                       ? "Reboot, and run the same command again; it only finishes this undo."
                       : "Reboot, and run the same command again; it goes on from here.",
                   Tone::strong});
  return lines;
}

Exit run_resume(const std::string& version, Console& console) {
  const Resumption run = take_resumption();
  for (const auto& [name, value] : run.environment) {
    host::set_environment_variable(name, value);
  }
  Exit exit = Exit::refused;
  try {
    exit = run_apply(options_of(run, version), console);
  } catch (const Failure&) {
    warn_of_failure(console, clear_resumption);
    throw;
  }
  clear_resumption();
  return exit;
}

}  // namespace provision::cli
