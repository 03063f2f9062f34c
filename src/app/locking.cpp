#include "app/locking.hpp"

#include <fmt/core.h>

#include "app/project.hpp"
#include "app/target.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "lock/bundled_recipe.hpp"
#include "lock/fit.hpp"
#include "lock/locker.hpp"
#include "packages/conda/lock.hpp"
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

}  // namespace

void refuse_saved_plan(const Input& input) {
  if (input.saved) {
    throw Error(fmt::format("`{}` takes a recipe, not a saved plan",
                            input.request.purpose == Purpose::lock ? "lock" : "bundle"),
                "give the recipe that the plan was made from");
  }
}

Input afresh(Input input) {
  input.request.upgrades = stack::Catalog(input.request.catalog).components();
  return input;
}

lock::Locked lock_project(const Workspace& workspace) {
  const Project& project = workspace.project();
  lock::Locked locked = lock::make_lock(project.goals, workspace.services());
  locked.lock.stack = lock::choices_of(project.part.stack, project.stack);
  if (needs_micromamba(locked.lock)) {
    // The catalog may have no micromamba for this processor.
    best_effort([&] {
      locked.lock.micromamba =
          stack::Catalog(workspace.input().request.catalog).micromamba(project.machine.facts);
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
