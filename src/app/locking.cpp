#include "app/locking.hpp"

#include <fmt/core.h>

#include "app/project.hpp"
#include "app/target.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "kinds/kinds.hpp"
#include "lock/bundled_recipe.hpp"
#include "lock/fit.hpp"
#include "lock/locker.hpp"
#include "lock/portable.hpp"
#include "packages/conda/lock.hpp"
#include "packages/conda/micromamba.hpp"
#include "packages/system/package.hpp"
#include "packages/uv/program.hpp"
#include "util/redact.hpp"

namespace provision {

namespace {

// Each download comes with a title for people.
std::vector<std::pair<Download, std::string>> downloads_of(const Lock& lock, const Goals& goals) {
  std::vector<std::pair<Download, std::string>> downloads;
  const auto add = [&](const std::optional<Download>& file) {
    if (file) {
      downloads.emplace_back(*file, redact(fetch::display_name(file->url)));
    }
  };
  for (const auto& goal : goals) {
    const Wants wants = goal->wants();
    std::ranges::for_each(wants.files, add);
    for (const auto& url : wants.unhashed) {
      add(lock.file_at(url));
    }
  }
  if (lock.bootstrap) {
    add(lock.bootstrap->program);
    add(lock.bootstrap->runtime);
  }
  for (const auto& entry : lock.sets) {
    for (const auto& package : entry.second.packages) {
      downloads.emplace_back(package.file, fmt::format("{}'s {} {}", entry.second.manager,
                                                       package.name, package.version));
    }
  }
  return downloads;
}

// Returns the first goal that only the system's own package manager can lock, or null.
const Goal* first_system_goal(const Goals& goals) {
  const auto found = std::ranges::find_if(goals, [](const auto& goal) {
    const auto packages = goal->wants().packages;
    return includes(goal->provides, k_package_sources) ||
           (packages && !lock::is_python_manager(packages->manager().name()));
  });
  return found == goals.end() ? nullptr : found->get();
}

void require_only_python_parts(const Project& project) {
  const Goal* goal = first_system_goal(project.goals);
  if (goal == nullptr) {
    return;
  }
  Problem problem{"--facts locks only Python parts, and that machine needs system packages",
                  "run `provision lock` there, or with --root on a tree of its system",
                  goal->outline.position,
                  {"the first such step: " + goal->outline.title}};
  for (const auto& choice : project.stack.choices) {
    if (choice.from == "system") {
      problem.details.push_back(
          fmt::format("{} {} comes from the system", choice.component, choice.version));
    }
    if (choice.from == "system" && choice.component == "driver") {
      problem.hint += "; `driver: {from: host}` leaves the driver out";
    }
  }
  throw Error(problem);
}

// Where no wheel suits an old glibc, the solvers take a source archive without a word.
void judge_for_platform(lock::Locked& locked, const Platform& platform) {
  if (const std::string unsuited = lock::first_unsuited(locked.lock, platform, platform.glibc);
      !unsuited.empty()) {
    throw Error(unsuited, "ask for a release that suits it, or run `provision lock` there");
  }
  for (const auto& entry : locked.lock.sets) {
    for (const auto& package : entry.second.packages) {
      if (entry.second.manager == "pip" && !package.file.link.ends_with(".whl")) {
        locked.warnings.push_back(
            fmt::format("{} {} has no wheel for glibc {}, so that machine must build it",
                        package.name, package.version, platform.glibc));
      }
    }
  }
}

// Another Linux may lack the Python that this system gives a virtual environment. So conda-forge's
// is locked too, under the step that would install it there.
void add_spare_pythons(lock::Locked& locked, const Workspace& workspace) {
  const Project& project = workspace.project();
  std::vector<Resource> venvs;
  for (auto resource : project.part.resources) {
    if (resource.kind == "venv" && !resource.is_absent() && !resource.keys.has("interpreter")) {
      resource.keys.set("interpreter", Value::of("conda"));
      venvs.push_back(std::move(resource));
    }
  }
  const Setting setting{project.machine, workspace.services().catalog};
  try {
    Goals goals = goals_of(venvs, setting);
    std::erase_if(goals, [&](const auto& goal) {
      const auto packages = goal->wants().packages;
      return !packages || packages->manager().name() != "conda" ||
             locked.lock.sets.contains(goal->outline.id);
    });
    locked.lock.sets.merge(lock::make_lock(goals, workspace.services()).lock.sets);
  } catch (const Error& error) {
    locked.warnings.push_back(fmt::format(
        "conda-forge's Python is not locked, so the lock serves only systems that have this "
        "series of Python: {}",
        error.what()));
  }
}

}  // namespace

Machine solving_for(const Machine& described, const PlanRequest& request) {
  Machine machine = open_machine(request);
  const Facts& facts = described.facts;
  if (facts.is_windows() || machine.facts.is_windows() || facts.arch != machine.facts.arch) {
    throw Error(fmt::format("this machine, {}, cannot solve for {}", lock::target_of(machine.facts),
                            lock::target_of(facts)),
                "--facts needs Linux and the same processor on both; run `provision lock` there");
  }
  machine.facts = facts;
  machine.solves_for = lock::platform_for(described, catalog_for(request));
  if (machine.solves_for->glibc.empty()) {
    throw Error("neither the facts nor the catalog tell the glibc of " + lock::target_of(facts),
                "write the facts again, with this release of provision");
  }
  return machine;
}

void refuse_saved_plan(const Input& input) {
  if (input.saved) {
    throw Error(fmt::format("`{}` takes a recipe, not a saved plan",
                            input.request.purpose == Purpose::lock ? "lock" : "bundle"),
                "give the recipe that the plan was made from");
  }
}

Input afresh(Input input) {
  input.request.upgrades = catalog_for(input.request).components();
  // A driver's packages cannot be locked from here, so one that works there stays.
  if (input.request.facts) {
    std::erase(input.request.upgrades, "driver");
  }
  return input;
}

lock::Locked lock_project(const Workspace& workspace) {
  const Project& project = workspace.project();
  const auto& elsewhere = project.machine.solves_for;
  if (elsewhere) {
    require_only_python_parts(project);
  }
  lock::Locked locked = lock::make_lock(project.goals, workspace.services());
  if (workspace.input().request.purpose == Purpose::lock &&
      first_system_goal(project.goals) == nullptr) {
    add_spare_pythons(locked, workspace);
  }
  if (elsewhere) {
    judge_for_platform(locked, *elsewhere);
  }
  locked.lock.stack = lock::choices_of(project.part.stack, project.stack);
  if (needs_micromamba(locked.lock)) {
    // The catalog may have no micromamba for this processor.
    best_effort([&] {
      locked.lock.bootstrap = micromamba_for({project.machine, workspace.services().catalog});
    });
  }
  locked.warnings.insert(locked.warnings.begin(), project.stack.warnings.begin(),
                         project.stack.warnings.end());
  return locked;
}

lock::BundleWriter gather_bundle(const Workspace& workspace, const Lock& lock) {
  const Input& input = workspace.input();
  const Facts& facts = workspace.project().machine.facts;
  lock::BundleWriter bundle;
  bundle.add_program(host::own_executable(), host::is_windows() ? "provision.exe" : "provision");
  for (const auto& library : host::own_libraries()) {
    bundle.add_program(library, library.name());
  }
  bundle.add_text(lock::k_bundled_lock, lock::write_lock_file({{{lock::target_of(facts), lock}}}));
  lock::add_recipe(bundle, input.recipe, absolute(input.request.recipe),
                   input.recipe.select(facts));
  if (const auto& catalog = input.request.catalog) {
    for (const auto& name : host::Files().list(*catalog)) {
      if (name.ends_with(".yaml") || name.ends_with(".yml")) {
        bundle.add_file(lock::k_bundled_catalog + name, *catalog / name);
      }
    }
  }
  const stack::Catalog known = catalog_for(input.request);
  for (const auto& entry : stack::derived_tables()) {
    if (const stack::DerivedTable& table = known.derived(entry.first); table.origin == "cache") {
      bundle.add_text(fmt::format("{}derived-{}.yaml", lock::k_bundled_catalog, table.name),
                      stack::derived_text(table, false));
    }
  }
  bundle.manifest.extras = input.request.choices.extras;
  for (const auto& [name, value] : input.recipe.given) {
    if (!includes(input.recipe.secrets, name) && !holds_secret(value)) {
      bundle.manifest.variables[name] = value;
    }
  }
  // A file beside the recipe is already in the bundle, and is not added again as a download.
  auto downloads = downloads_of(lock, workspace.project().goals);
  std::erase_if(downloads, [&](const auto& each) {
    return !lock::is_locked(each.first) && bundle.has(each.first.sha256) &&
           !lock.file_at(each.first.url);
  });
  const fetch::Downloader& downloader = workspace.services().downloader;
  std::vector<Download> files;
  for (const auto& [file, title] : downloads) {
    files.push_back(file);
    bundle.add_file(lock::k_bundled_downloads + file.sha256.hex(),
                    downloader.cache().place_of(file.sha256), title, file.sha256);
  }
  downloader.fetch(files);
  return bundle;
}

Mode warn_of_secrets(const recipe::Recipe& recipe, const lock::Manifest& manifest,
                     Strings& warnings) {
  Strings left_out;
  recipe::SecretReferences references(recipe.secret_variables);
  for (const auto& [path, text] : recipe.texts) {
    recipe::offline_copy(path, text.text, recipe.secret_variables, references, left_out);
  }
  for (const auto& variable : recipe.given) {
    if (!manifest.variables.contains(variable.first)) {
      add_once(left_out, variable.first);
    }
  }
  for (const auto& name : left_out) {
    warnings.push_back(
        fmt::format("{0} is secret and left out; give `apply` --set-file {0}=FILE", name));
  }
  if (std::ranges::all_of(recipe.texts,
                          [](const auto& each) { return !holds_secret(each.second.text); })) {
    return k_file_mode;
  }
  warnings.emplace_back(
      "the recipe holds credentials; the bundle's copy has variables in their place");
  return k_private_file_mode;
}

}  // namespace provision
