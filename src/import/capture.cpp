#include "import/capture.hpp"

#include <fmt/core.h>

#include "host/system.hpp"
#include "import/starter.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/site_packages.hpp"
#include "stack/installed.hpp"
#include "stack/place.hpp"
#include "stack/releases.hpp"

namespace provision::draft {
namespace {

Path python_in(const Path& folder, const host::FileView& files) {
  const Path of_venv = folder / "Scripts/python.exe";
  return files.inspect(of_venv).exists() ? of_venv : python_of(folder);
}

bool has_framework(const Path& python, const Machine& machine, const stack::Catalog& catalog) {
  const User user = machine.user.value_or(machine.self);
  const bool is_the_systems = python.str() == stack::k_system_python;
  const SitePackages site(machine.files(user), {.python = python, .user_site = is_the_systems},
                          user);
  return std::ranges::any_of(catalog.frameworks(), [&](const stack::Framework& framework) {
    return std::ranges::any_of(framework.pip, [&](const std::string& name) {
      return name != framework.binary && site.folder_of(name).has_value();
    });
  });
}

std::vector<Path> pythons_to_capture(std::string env, Setting& setting,
                                     const stack::Catalog& catalog) {
  const Machine& machine = setting.machine;
  const User user = machine.user.value_or(machine.self);
  const host::FileView& files = machine.files(user);
  const CondaTool& tool = conda_tool_for(user, setting);
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const auto active = machine.runs_as(user) ? host::environment_variable(name) : std::nullopt;
    // Most shells activate conda's base by default, so that does not show what the user wants.
    env = env.empty() && active && *active != tool.root.str() ? *active : env;
  }
  if (!env.empty()) {
    const Path folder = conda_prefix(Value::of(env), {.folder = host::working_folder()}, setting);
    if (!is_conda_environment(files, folder) && !files.inspect(folder / "pyvenv.cfg").exists()) {
      const Strings names = environments_in(folder.parent(), files);
      throw Error("there is no conda or virtual environment at " + machine.shown(folder),
                  names.empty()
                      ? "give --env a conda environment's name, or a folder such as ./venv"
                      : suggest(folder.name(), names));
    }
    return {python_in(folder, files)};
  }
  std::vector<Path> pythons{python_of(tool.root)};
  for (const auto& folder : environment_folders(tool, user, machine)) {
    for (const auto& name : files.list(folder)) {
      if (const Path python = python_of(folder / name); !includes(pythons, python)) {
        pythons.push_back(python);
      }
    }
  }
  if (!machine.facts.is_windows()) {
    pythons.emplace_back(stack::k_system_python);
  }
  std::erase_if(pythons, [&](const Path& python) {
    bool is_wanted = false;
    Problems().attempt({}, [&] {
      is_wanted = files.follow(python).exists() && has_framework(python, machine, catalog);
    });
    return !is_wanted;
  });
  return pythons;
}

// Adds the first spelling of a component for which `check` finds no further change.
bool add_first_that_passes(Draft& draft, const Items& ways, const Checker& check) {
  const Strings before = check(draft);
  for (const auto& way : ways) {
    Draft trial = draft;
    trial.stack.push_back(way);
    if (check(trial) == before) {
      draft = trial;
      return true;
    }
  }
  return false;
}

void add_driver(Draft& draft, const Facts& facts, const Checker& check) {
  const std::string& version = facts.installed_driver();
  if (version.empty() && !facts.has_driver) {
    return;
  }
  const std::string branch = stack::first_numbers(version, 1);
  const std::string here = version.empty() ? "" : "here " + version + "; ";
  Items ways;
  if (facts.driver_origin == "package") {
    ways = {{"driver: " + scalar(branch), here + "held at that branch"},
            {fmt::format("driver: {{version: {}, hold: false}}", branch), here + "not held"}};
  }
  ways.push_back({"gpu: true", here + "a copy keeps its driver if that serves, or gets one"});
  ways.push_back({"driver: {from: host}", here + "a copy must bring its own"});
  if (!add_first_that_passes(draft, ways, check)) {
    draft.notes.push_back(fmt::format(
        "driver {} is left out: it does not suit the rest, and `provision doctor` says why",
        version));
  }
}

void add_system_part(Draft& draft, const std::string& component, const std::string& version,
                     const Checker& check) {
  Items ways;
  for (const char* keys : {"from: system", "from: system, hold: false", "from: tarball"}) {
    ways.push_back({fmt::format("{}: {{version: {}, {}}}", component, version, keys)});
    if (component == "cuda") {
      ways.push_back({fmt::format("cuda: {{version: {}, {}, paths: none}}", version, keys)});
    }
  }
  if (!add_first_that_passes(draft, ways, check)) {
    draft.notes.push_back(fmt::format(
        "the system's {0} {1} is left out, as it is not installed the way provision does it; for a "
        "copy that needs it, add `{0}: {{version: {1}, from: system}}` under `stack`",
        component, version));
  }
}

}  // namespace

Draft capture(const std::string& env, const std::string& name, Setting setting,
              const Network& network, const stack::Catalog& catalog, const Checker& check) {
  const Facts& facts = setting.machine.facts;
  Draft draft{.heading = {"Captured on " + describe(facts, catalog) + "."},
              .name = as_name(name, "captured"),
              .os = facts.family,
              .arch = facts.arch};
  for (const auto& python : pythons_to_capture(env, setting, catalog)) {
    const Environment environment = capture_python(python, setting, network, catalog, draft);
    if (environment.key != "python" || !environment.pip.packages.empty()) {
      draft.environments.push_back(environment);
    }
  }
  add_driver(draft, facts, check);
  Strings toolkits = facts.toolkits;
  std::ranges::sort(toolkits, std::greater<>(), [](const std::string& version) {
    return stack::dotted(stack::leading_version(version).empty() ? "0"
                                                                 : stack::leading_version(version));
  });
  if (!toolkits.empty()) {
    add_system_part(draft, "cuda", stack::first_numbers(toolkits.front(), 2), check);
  }
  if (toolkits.size() > 1) {
    draft.notes.push_back("a stack has one toolkit, so these are left out: " +
                          join({toolkits.begin() + 1, toolkits.end()}, ", "));
  }
  Strings seen;
  for (const auto& library : stack::read_system_libraries(setting.machine)) {
    if (!includes(seen, library.component)) {
      seen.push_back(library.component);
      add_system_part(draft, library.component, stack::first_numbers(library.version, 3), check);
    }
  }
  if (draft.stack.empty() && draft.environments.empty() && draft.notes.empty()) {
    throw Error("there is no driver, toolkit or environment with a framework to capture",
                "name an environment with --env, or start afresh with `provision init`");
  }
  for (const auto& finding : check(draft)) {
    draft.notes.push_back("`check` does not pass here: " + finding);
  }
  return draft;
}

}  // namespace provision::draft
