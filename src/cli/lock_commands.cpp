// The commands that write down what a recipe comes to: lock, bundle and sbom.
#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/defaults.hpp"
#include "cli/document_json.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_text.hpp"
#include "cli/project.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "image/goals.hpp"
#include "lock/bundled_recipe.hpp"
#include "lock/fit.hpp"
#include "lock/locker.hpp"
#include "lock/sbom.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

// A lock must serve a machine that has nothing yet, whatever this one has.
Input afresh(Input input) {
  input.options.upgrades = stack::component_names();
  return input;
}

lock::Locked solve(const Workspace& workspace) {
  const Project& project = workspace.project();
  lock::Locked locked = lock::make_lock(project.goals, workspace.services());
  locked.lock.stack = lock::choices_of(project.part.stack, project.stack);
  // The machine that it is applied to may lack the conda that this one has.
  if (std::ranges::any_of(locked.lock.sets,
                          [](const auto& each) { return each.second.manager == "conda"; })) {
    Problems none_for_this_processor;
    none_for_this_processor.attempt({}, [&] {
      locked.lock.micromamba =
          stack::Catalog(workspace.input().options.catalog).micromamba(project.machine.facts);
    });
  }
  locked.warnings.insert(locked.warnings.begin(), project.stack.warnings.begin(),
                         project.stack.warnings.end());
  return locked;
}

std::map<std::string, size_t> counts_of(const Lock& lock) {
  std::map<std::string, size_t> counts;
  for (const auto& entry : lock.sets) {
    counts[entry.second.manager] += entry.second.packages.size();
  }
  return counts;
}

std::string contents_of(const Lock& lock) {
  Strings parts;
  for (const auto& [manager, count] : counts_of(lock)) {
    parts.push_back(count_of(count, manager + " package"));
  }
  parts.push_back(count_of(lock.files.size(), "other file"));
  return join(parts, ", ");
}

Json document_of(const Project& project, const lock::Locked& locked, const Path& file) {
  return {{"recipe", project.name},
          {"target", lock::target_of(project.machine.facts)},
          {"file", file.str()},
          {"packages", counts_of(locked.lock)},
          {"files", locked.lock.files.size()},
          {"warnings", locked.warnings}};
}

// "name old -> new" for what differs between two locks of a target.
Lines changes_text(const Lock& before, const Lock& after) {
  std::map<std::string, std::pair<std::string, std::string>> versions;
  for (const Lock* lock : {&before, &after}) {
    for (const auto& entry : lock->sets) {
      for (const auto& package : entry.second.packages) {
        auto& both = versions[entry.second.manager + " " + package.name];
        (lock == &before ? both.first : both.second) = trim(package.version + " " + package.build);
      }
    }
  }
  std::vector<Strings> rows;
  for (const auto& [name, both] : versions) {
    if (both.first.empty() || both.second.empty()) {
      rows.push_back({(both.first.empty() ? "+ " : "- ") + name, both.first + both.second});
    } else if (both.first != both.second) {
      rows.push_back({"~ " + name, both.first + " -> " + both.second});
    }
  }
  return table(rows, "   ");
}

// With titles for people.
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
  if (lock.micromamba) {
    add(lock.micromamba->program);
    add(lock.micromamba->runtime);
  }
  for (const auto& entry : lock.sets) {
    for (const auto& package : entry.second.packages) {
      downloads.emplace_back(package.file, fmt::format("{}'s {} {}", entry.second.manager,
                                                       package.name, package.version));
    }
  }
  return downloads;
}

lock::BundleWriter gather(const Workspace& workspace, const Lock& lock) {
  const Input& input = workspace.input();
  const Facts& facts = workspace.project().machine.facts;
  lock::BundleWriter bundle;
  bundle.add_program(host::own_executable(), host::is_windows() ? "provision.exe" : "provision");
  for (const auto& library : host::own_libraries()) {
    bundle.add_program(library, library.name());
  }
  bundle.add_text(lock::k_bundled_lock, lock::write_lock_file({{{lock::target_of(facts), lock}}}));
  lock::add_recipe(bundle, input.recipe, absolute(input.options.recipe),
                   input.recipe.select(facts));
  if (const auto& catalog = input.options.catalog) {
    for (const auto& name : host::Files().list(*catalog)) {
      if (name.ends_with(".yaml") || name.ends_with(".yml")) {
        bundle.add_file(lock::k_bundled_catalog + name, *catalog / name);
      }
    }
  }
  bundle.manifest.extras = input.options.choices.extras;
  for (const auto& [name, value] : input.recipe.given) {
    if (!includes(input.recipe.secrets, name) && !holds_secret(value)) {
      bundle.manifest.variables[name] = value;
    }
  }
  // A file beside the recipe is found there again.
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

// A bundle of a recipe with credentials is private, since that may hold others of no known form.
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

void refuse_saved_plan(const Input& input) {
  if (input.saved) {
    throw Error(fmt::format("`{}` takes a recipe, not a saved plan", input.options.command),
                "give the recipe that the plan was made from");
  }
}

// An SBOM bears the recipe's name, so it must not pass for the list of what was never installed.
// After drift it is still of use, and lists what is there.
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

}  // namespace

Exit run_lock(const Options& options, Console& console) {
  const Input input = read_input(options);
  refuse_saved_plan(input);
  const Path path = options.out_file ? absolute(*options.out_file) : lock_path(input);
  require_output_place("`lock`", path.str());
  lock::LockFile file = read_lock(path).value_or(lock::LockFile{});
  const Workspace workspace(afresh(input), console);
  const Project& project = workspace.project();
  const lock::Locked locked = solve(workspace);
  const std::string target = lock::target_of(project.machine.facts);
  // Another target's `lock` may have ended meanwhile.
  file = read_lock(path).value_or(lock::LockFile{});
  const Lines changes =
      file.targets.contains(target) ? changes_text(file.targets[target], locked.lock) : Lines{};
  file.targets[target] = locked.lock;
  write_output(path.str(), lock::write_lock_file(file), k_file_mode);

  console.result(stack_text(project.stack.choices));
  console.result(changes);
  console.result(warnings_text(locked.warnings));
  console.result(
      {{fmt::format("Locked {} for {}: {}.", project.name, target, contents_of(locked.lock)),
        Tone::good},
       {fmt::format("Keep {} with the recipe. `provision apply --locked` installs just these.",
                    path.str())}});
  if (options.json) {
    console.document(finish(document_of(project, locked, path)));
  }
  return Exit::done;
}

Exit run_bundle(const Options& options, Console& console) {
  const std::string name = options.out_file.value_or("");
  const Path path = host::Files().resolve(absolute(name));
  constexpr size_t k_start = 4096;
  require_replaceable(name, "bundle", lock::starts_like_bundle, "--out", k_start);
  Input input = read_input(options);
  refuse_saved_plan(input);
  input.lock = read_lock(lock_path(input));
  if (!input.lock && options.lock_file) {
    throw Error("there is no lock at " + lock_path(input).str(), "`provision lock` writes it");
  }
  const Workspace workspace(input.lock ? input : afresh(input), console);
  const Project& project = workspace.project();
  lock::Locked locked = project.lock ? lock::Locked{*project.lock} : solve(workspace);
  const lock::BundleWriter bundle = gather(workspace, locked.lock);
  bundle.write(path, warn_of_secrets(input.recipe, bundle.manifest, locked.warnings));

  if (host::needs_system_libraries()) {
    locked.warnings.emplace_back(image::k_needs_libraries);
  }
  const uint64_t size = host::Files().inspect(path).size;
  const std::string program = host::is_windows() ? "" : " provision";
  console.result(warnings_text(locked.warnings));
  console.result(
      {{fmt::format("Bundled {} for {}, {}: {}.", project.name,
                    lock::target_of(project.machine.facts),
                    input.lock ? "as " + lock_path(input).name() + " says" : "as solved just now",
                    contents_of(locked.lock)),
        Tone::good},
       {fmt::format("{} has {}. On the other machine:", name, format_size(size))},
       {fmt::format("   tar -xf {}{}", quote_sh(path.name()), program)},
       {fmt::format("   ./provision apply {} --offline", quote_sh(path.name()))}});
  if (options.json) {
    Json document = document_of(project, locked, path);
    document["bytes"] = size;
    console.document(finish(document));
  }
  return Exit::done;
}

Exit run_sbom(const Options& options, Console& console) {
  if (options.out_file) {
    require_replaceable(*options.out_file, "SBOM", lock::is_own_sbom);
  }
  Workspace workspace(options, console);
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

}  // namespace provision::cli
