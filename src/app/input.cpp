#include "app/input.hpp"

#include <fmt/core.h>

#include "app/description.hpp"
#include "app/target.hpp"
#include "engine/kind.hpp"
#include "host/probe.hpp"
#include "host/system.hpp"
#include "kinds/kinds.hpp"
#include "lock/bundled_recipe.hpp"
#include "recipe/yaml.hpp"
#include "stack/stack.hpp"
#include "util/embedded.hpp"
#include "util/encoding.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

Path folder_of(const PlanRequest& request) {
  return request.choices.folder ? *request.choices.folder : host::working_folder();
}

// Returns nothing for an unreadable file, which the recipe's loader explains better. A pipe is left
// to the loader too, since it can be read only once.
std::optional<recipe::Text> text_named(const PlanRequest& request) {
  const Path path = folder_of(request) / request.recipe;
  if (const auto kept = request.choices.texts.find(path.str());
      kept != request.choices.texts.end()) {
    return kept->second;
  }
  if (request.recipe == "-") {
    return recipe::Text{FileType::other, host::read_input("-", limits::k_plan_size.most)};
  }
  try {
    if (host::Files().follow(path).type == FileType::regular) {
      return recipe::Text{FileType::regular,
                          host::read_input(path.str(), limits::k_plan_size.most)};
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::map<std::string, std::string> variables_for(const SavedPlan& saved,
                                                 const PlanRequest& request) {
  std::map<std::string, std::string> variables = request.choices.variables;
  for (const auto& [name, variable] : request.choices.from_files) {
    variables.emplace(name, variable.text);
  }
  for (const auto& variable : variables) {
    const auto found = saved.variables.find(variable.first);
    if (found == saved.variables.end() ||
        found->second.value_or(variable.second) != variable.second) {
      throw Error(
          fmt::format("{} {} would change a saved plan",
                      request.choices.variables.contains(variable.first) ? "--set" : "--vars with",
                      variable.first),
          "leave it out, or make a new plan");
    }
  }
  for (const auto& [name, value] : saved.variables) {
    if (value) {
      variables[name] = *value;
    }
  }
  return variables;
}

Error lost_recipe(const std::string& path, std::string_view how) {
  return Error(fmt::format("the plan needs {}, which {}", path, how),
               "a recipe with credentials is not copied into its plan; put it back, or plan again");
}

recipe::Text text_for(const std::string& path, const SavedText& saved) {
  if (saved.text) {
    return {saved.type, *saved.text};
  }
  const auto bytes = host::Files().read(Path(path));
  if (!bytes) {
    throw lost_recipe(path, "is missing");
  }
  return {saved.type, decode_text(path, *bytes)};
}

// This runs after loading, since only the recipe says which variables the plan left out as secret.
void require_left_out(const SavedPlan& saved, const Input& input) {
  const recipe::Choices& choices = input.request.choices;
  for (const auto& [name, value] : saved.variables) {
    if (!input.recipe.given.contains(name)) {
      throw Error(fmt::format("the plan does not hold {}, since that is secret", name),
                  fmt::format("give it again with --set {0}=VALUE or --set-file {0}=FILE", name));
    }
  }
  for (const auto& [path, text] : saved.texts) {
    if (!text.text && saved_text(choices.texts.at(path)).sha256 != text.sha256) {
      throw lost_recipe(path, "has changed");
    }
  }
  if (!saved.recipe_hash.empty() && saved.recipe_hash != recipe_hash(input.recipe, saved)) {
    throw Error("the recipe or a variable has changed in a part that the plan shows as ***",
                "put it back, or plan again; only a secret variable's value may change");
  }
}

PlanRequest with_choices(PlanRequest request, const SavedPlan& saved) {
  const auto is_among = [](const Strings& given, const Strings& planned) {
    return std::ranges::all_of(given, [&](const auto& each) { return includes(planned, each); });
  };
  if (!is_among(request.choices.extras, saved.extras) ||
      !is_among(request.upgrades, saved.upgrades)) {
    throw Error("--with and --upgrade would change a saved plan", "make a new plan with them");
  }
  if (request.root.has_value() != saved.for_tree && !request.fresh && !request.facts) {
    throw Error(saved.for_tree ? "the plan was made for a tree" : "the plan was made for a machine",
                saved.for_tree ? "name the tree with --root" : "leave --root out");
  }
  request.choices = {.variables = variables_for(saved, request),
                     .extras = saved.extras,
                     .folder = saved.folder,
                     .from_files = request.choices.from_files};
  for (const auto& [path, text] : saved.texts) {
    request.choices.texts[path] = text_for(path, text);
  }
  request.recipe = saved.recipe;
  request.upgrades = saved.upgrades;
  if (!is_among(request.cards, saved.cards) ||
      (!request.driver.empty() && request.driver != saved.driver)) {
    throw Error("--gpu and --driver would change a saved plan", "make a new plan with them");
  }
  request.cards = saved.cards;
  request.driver = saved.driver;
  if ((request.prune && !saved.prunes) || !is_among(request.replaced, saved.replaced)) {
    throw Error("--prune and --replace would change a saved plan", "make a new plan with them");
  }
  request.prune = saved.prunes;
  request.replaced = saved.replaced;
  request.user = request.user ? request.user : saved.user;
  if ((request.locked && !saved.lock) || request.lock_file ||
      (request.no_first_boot && saved.first_boot)) {
    throw Error("--locked, --lock-file and --no-first-boot would change a saved plan",
                "make a new plan with them");
  }
  if (request.image != saved.image && !(saved.for_tree && request.image.empty())) {
    throw Error(saved.image.empty() ? "the plan was made without --image"
                                    : "the plan was made with --image " + saved.image,
                "give the same here");
  }
  request.image = saved.image;
  request.no_first_boot = !saved.first_boot;
  request.locked = saved.lock.has_value();
  return request;
}

// A project stands for a recipe that names only it. Its name is its folder, so that two clones of
// one project do not share their records.
void load_recipe(Input& input, const std::optional<projects::ProjectFile>& project) {
  PlanRequest& request = input.request;
  const recipe::Shape shape = whole_recipe_shape(request);
  const Path path = folder_of(request) / request.recipe;
  if (!project) {
    if (host::Probe(host::Files()).has((path / "recipe.yaml").str())) {
      request.recipe = without_trailing_slashes(request.recipe) + "/recipe.yaml";
    } else if (!find_embedded("recipes/" + request.recipe + ".yaml") &&
               host::Probe(host::Files()).has(path.str()) &&
               host::Files().follow(path).type == FileType::directory) {
      throw projects::no_project_in(path);
    }
    input.recipe = recipe::load(request.recipe, request.choices, shape);
    return;
  }
  const std::string name = "(the project)";
  const Value stack = Value::map_of({{"project", Value::of(".")}});
  recipe::Choices choices = request.choices;
  choices.texts[(folder_of(request) / name).str()] = {
      FileType::other,
      recipe::to_yaml(Value::map_of(
          {{"version", Value::of("1")}, {"name", Value::of("project")}, {"stack", stack}}))};
  input.recipe = recipe::load(name, choices, shape);
  input.recipe.body.stack = Value::map_of({{"project", Value::of(path.str())}});
  input.recipe.name = project->folder.str();
  input.recipe.folder = project->folder;
  input.recipe.texts.clear();
  input.project_folder = project->folder;
}

// Such a project is never installed otherwise than as locked.
bool has_own_lock(const Input& input) {
  const Value* key = input.recipe.body.stack.find("project");
  const auto project = key == nullptr
                           ? std::nullopt
                           : projects::find_project(input.recipe.folder / key->text, host::Files());
  return project &&
         (project->is_lock() || (project->format == projects::Format::pixi &&
                                 host::Files().follow(project->folder / "pixi.lock").exists()));
}

bool names_archive(const PlanRequest& request) {
  constexpr size_t k_tar_header = 512;
  const host::Files files;
  return lock::is_archive(
      host::Probe(files).start((folder_of(request) / request.recipe).str(), k_tar_header));
}

Input read_bundle(PlanRequest request) {
  if (request.purpose == Purpose::lock || request.purpose == Purpose::bundle || request.lock_file ||
      (request.catalog && !request.has_sites_catalog) || !request.upgrades.empty()) {
    throw Error("a bundle has its own lock and catalog",
                "leave it as it is, or start from the recipe");
  }
  const auto builder = Machine::open(std::nullopt, std::nullopt);
  const Path cache = cache_directory(request, builder);
  ToolEnvironment tools(builder, cache, {});
  const lock::OpenBundle bundle =
      lock::open_bundle(folder_of(request) / request.recipe, fetch::Cache(cache / "downloads"),
                        [&](const std::string& hash) {
                          return tools.cache(builder.self, "bundles/" + hash.substr(0, 16));
                        });
  // The lock's own check refuses a variable or an extra that needs other packages.
  for (const auto& [name, value] : bundle.manifest.variables) {
    // Each machine has its own facts.
    if (!request.choices.from_files.contains(name) && !name.starts_with(recipe::k_fact_prefix)) {
      request.choices.variables.emplace(name, value);
    }
  }
  append(request.choices.extras, bundle.manifest.extras);
  request.recipe = (bundle.folder / bundle.manifest.recipe).str();
  request.locked = true;
  request.catalog.reset();
  if (const Path catalog = bundle.folder / lock::k_bundled_catalog;
      host::Files().inspect(catalog).exists()) {
    request.catalog = catalog;
  }
  Input input{.request = request,
              .recipe = recipe::load(request.recipe, request.choices, whole_recipe_shape(request)),
              .lock = read_lock(bundle.folder / lock::k_bundled_lock).value_or(lock::LockFile{}),
              .is_bundle = true};
  lock::follow_moves(input.recipe, bundle);
  input.recipe.describe = describer_for(request);
  return input;
}

}  // namespace

recipe::Shape whole_recipe_shape(const PlanRequest& request) {
  return recipe::recipe_shape(resource_shape(),
                              stack::stack_shape(stack::Catalog(request.catalog)));
}

std::optional<projects::ProjectFile> project_named(const std::string& argument,
                                                   const PlanRequest& request) {
  const Path path = folder_of(request) / argument;
  if (argument.empty() || argument == "-" || find_embedded("recipes/" + argument + ".yaml") ||
      host::Probe(host::Files()).has((path / "recipe.yaml").str())) {
    return std::nullopt;
  }
  return projects::find_project(path, host::Files());
}

std::string usual_recipe() {
  if (host::Probe(host::Files()).has(absolute("recipe.yaml").str())) {
    return "recipe.yaml";
  }
  return projects::find_project(host::working_folder(), host::Files()) ? "." : "";
}

Input read_input(const PlanRequest& request) {
  if (names_archive(request)) {
    return read_bundle(request);
  }
  Input input{request};
  const std::string path = (folder_of(request) / request.recipe).str();
  auto project = project_named(request.recipe, request);
  const auto text = project ? std::nullopt : text_named(request);
  if (text && is_plan_file(text->text)) {
    input.saved = read_plan_file(request.recipe, text->text);
    input.request = with_choices(request, input.saved->plan);
    project = project_named(input.request.recipe, input.request);
  } else if (text && request.recipe == "-") {
    input.request.choices.texts[path] = *text;
  }
  load_recipe(input, project);
  input.recipe.describe = describer_for(input.request);
  if (input.saved) {
    require_left_out(input.saved->plan, input);
    input.recipe.texts[path] = *text;  // The run after a reboot needs it.
  }
  if (input.saved && input.saved->plan.lock) {
    input.lock = lock::read_lock_file(request.recipe, *input.saved->plan.lock);
  } else if (request.locked && !has_own_lock(input)) {
    input.lock = read_lock(lock_path(input));
    if (!input.lock) {
      throw Error("there is no lock at " + lock_path(input).str(), "`provision lock` writes it");
    }
  }
  return input;
}

Path lock_path(const Input& input) {
  const PlanRequest& request = input.request;
  if (request.lock_file) {
    return folder_of(request) / *request.lock_file;
  }
  if (input.project_folder) {
    return *input.project_folder / "provision.lock";
  }
  const Path path = folder_of(request) / request.recipe;
  const auto text = input.recipe.texts.find(path.str());
  if (text == input.recipe.texts.end() || text->second.type != FileType::regular) {
    return folder_of(request) / (replace_all(input.recipe.name, "/", "_") + ".lock");
  }
  const std::string name = path.name();
  const bool has_ending = name.ends_with(".yaml") || name.ends_with(".yml");
  return path.parent() / (name.substr(0, has_ending ? name.rfind('.') : name.size()) + ".lock");
}

std::optional<lock::LockFile> read_lock(const Path& path) {
  if (!host::Files().inspect(path).exists()) {
    return std::nullopt;
  }
  return lock::read_lock_file(path.str(), host::read_input(path.str(), limits::k_recipe_size.most));
}

std::string name_in_recipe(const std::string& file, const PlanRequest& request) {
  PlanRequest own;
  own.recipe = file;
  own.choices.variables = request.choices.variables;
  own.choices.from_files = request.choices.from_files;
  if (names_archive(own)) {
    own.cache_directory = request.cache_directory;
    return read_input(own).recipe.name;
  }
  const recipe::Text text = text_named(own).value_or(recipe::Text{});
  Problems ignored;
  std::string name = recipe::parse_yaml(file, text.text, ignored)["name"].text;
  if (!name.empty() && !contains(name, "${{")) {
    return name;
  }
  own.catalog = request.catalog;
  own.choices.texts[(folder_of(own) / file).str()] = text;
  return read_input(own).recipe.name;
}

SavedPlan saved_plan(const Input& input, const Machine& machine, const Plan& plan) {
  const PlanRequest& request = input.request;
  SavedPlan saved{.recipe = request.recipe,
                  .folder = folder_of(request),
                  .extras = request.choices.extras,
                  .upgrades = request.upgrades,
                  .cards = request.cards,
                  .driver = request.driver,
                  .user = request.user,
                  .for_tree = request.root.has_value(),
                  .checks = saved_checks(plan),
                  .image = request.image,
                  .first_boot = !request.no_first_boot};
  if (input.lock) {
    saved.lock = lock::write_lock_file(*input.lock);
  }
  if (machine.user && machine.user->uid != machine.self.uid) {
    saved.user = machine.user->name;
  }
  for (const auto& [path, text] : input.recipe.texts) {
    if (!is_plan_file(text.text)) {
      saved.texts[path] = saved_text({text.type, decode_text(path, text.text)});
    }
    if (saved.texts.contains(path) && !saved.texts[path].text && text.type != FileType::regular) {
      throw Error("a recipe with credentials must be a file for its plan to be saved",
                  "put it in a file, or pass the credentials with --set or a netrc");
    }
  }
  for (const auto& [name, value] : input.recipe.given) {
    const bool is_secret = includes(input.recipe.secrets, name) || holds_secret(value);
    saved.variables[name] = is_secret ? std::nullopt : std::optional(value);
  }
  saved.recipe_hash = recipe_hash(input.recipe, saved);
  for (const auto& step : plan.steps) {
    if (step.changes()) {
      saved.steps.push_back(saved_step(step, machine));
    }
  }
  return saved;
}

}  // namespace provision
