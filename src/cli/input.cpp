#include "cli/input.hpp"

#include <fmt/core.h>

#include "cli/defaults.hpp"
#include "engine/kind.hpp"
#include "host/probe.hpp"
#include "host/system.hpp"
#include "kinds/kinds.hpp"
#include "lock/bundled_recipe.hpp"
#include "recipe/yaml.hpp"
#include "stack/stack.hpp"
#include "util/encoding.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

Path folder_of(const Options& options) {
  return options.choices.folder ? *options.choices.folder : host::working_folder();
}

// Unset for what the recipe's loader can tell more about. A pipe gives its text only once.
std::optional<recipe::Text> text_named(const Options& options) {
  const Path path = folder_of(options) / options.recipe;
  if (const auto kept = options.choices.texts.find(path.str());
      kept != options.choices.texts.end()) {
    return kept->second;
  }
  if (options.recipe == "-") {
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

std::map<std::string, std::string> variables_for(const SavedPlan& saved, const Options& options) {
  std::map<std::string, std::string> variables = options.choices.variables;
  for (const auto& variable : variables) {
    const auto found = saved.variables.find(variable.first);
    if (found == saved.variables.end() ||
        found->second.value_or(variable.second) != variable.second) {
      throw Error(fmt::format("--set {} would change a saved plan", variable.first),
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

// Only the loaded recipe can tell which variables are secret, and so what its hash leaves out.
void require_left_out(const SavedPlan& saved, const Input& input) {
  const recipe::Choices& choices = input.options.choices;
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

Options with_choices(Options options, const SavedPlan& saved) {
  const auto is_among = [](const Strings& given, const Strings& planned) {
    return std::ranges::all_of(given, [&](const auto& each) { return includes(planned, each); });
  };
  if (!is_among(options.choices.extras, saved.extras) ||
      !is_among(options.upgrades, saved.upgrades)) {
    throw Error("--with and --upgrade would change a saved plan", "make a new plan with them");
  }
  if (options.root.has_value() != saved.for_tree && !options.fresh && !options.facts_file) {
    throw Error(saved.for_tree ? "the plan was made for a tree" : "the plan was made for a machine",
                saved.for_tree ? "name the tree with --root" : "leave --root out");
  }
  options.choices = {variables_for(saved, options), saved.extras, saved.folder};
  for (const auto& [path, text] : saved.texts) {
    options.choices.texts[path] = text_for(path, text);
  }
  options.recipe = saved.recipe;
  options.upgrades = saved.upgrades;
  if ((options.prune && !saved.prunes) || !is_among(options.replaced, saved.replaced)) {
    throw Error("--prune and --replace would change a saved plan", "make a new plan with them");
  }
  options.prune = saved.prunes;
  options.replaced = saved.replaced;
  options.user = options.user ? options.user : saved.user;
  if ((options.locked && !saved.lock) || options.lock_file ||
      (options.no_first_boot && saved.first_boot)) {
    throw Error("--locked, --lock-file and --no-first-boot would change a saved plan",
                "make a new plan with them");
  }
  if (options.image != saved.image && !(saved.for_tree && options.image.empty())) {
    throw Error(saved.image.empty() ? "the plan was made without --image"
                                    : "the plan was made with --image " + saved.image,
                "give the same here");
  }
  options.image = saved.image;
  options.no_first_boot = !saved.first_boot;
  options.locked = saved.lock.has_value();
  return options;
}

bool names_archive(const Options& options) {
  constexpr size_t k_tar_header = 512;
  const host::Files files;
  return lock::is_archive(
      host::Probe(files).start((folder_of(options) / options.recipe).str(), k_tar_header));
}

Input read_bundle(Options options) {
  if (options.out_file && options.command == "plan") {
    throw Error("a bundle's plan cannot be saved", "`--format markdown` writes it down for review");
  }
  if (options.command == "lock" || options.command == "bundle" || options.lock_file ||
      (options.catalog && !options.has_sites_catalog) || !options.upgrades.empty()) {
    throw Error("a bundle has its own lock and catalog",
                "leave it as it is, or start from the recipe");
  }
  const auto builder = Machine::open(std::nullopt, std::nullopt);
  const Path cache = cache_directory(options, builder);
  ToolEnvironment tools(builder, cache, {});
  const lock::OpenBundle bundle =
      lock::open_bundle(folder_of(options) / options.recipe, fetch::Cache(cache / "downloads"),
                        [&](const std::string& hash) {
                          return tools.cache(builder.self, "bundles/" + hash.substr(0, 16));
                        });
  // The lock's own check refuses a variable or an extra that needs other packages.
  options.choices.variables.insert(bundle.manifest.variables.begin(),
                                   bundle.manifest.variables.end());
  append(options.choices.extras, bundle.manifest.extras);
  options.recipe = (bundle.folder / bundle.manifest.recipe).str();
  options.locked = true;
  options.catalog.reset();
  if (const Path catalog = bundle.folder / lock::k_bundled_catalog;
      host::Files().inspect(catalog).exists()) {
    options.catalog = catalog;
  }
  Input input{.options = options,
              .recipe = recipe::load(options.recipe, options.choices, whole_recipe_shape()),
              .lock = read_lock(bundle.folder / lock::k_bundled_lock).value_or(lock::LockFile{}),
              .is_bundle = true};
  lock::follow_moves(input.recipe, bundle);
  return input;
}

}  // namespace

recipe::Shape whole_recipe_shape() {
  return recipe::recipe_shape(resource_shape(), stack::stack_shape());
}

Input read_input(const Options& options) {
  if (names_archive(options)) {
    return read_bundle(options);
  }
  Input input{options};
  const std::string path = (folder_of(options) / options.recipe).str();
  const auto text = text_named(options);
  if (text && is_plan_file(text->text)) {
    input.saved = read_plan_file(options.recipe, text->text);
    input.options = with_choices(options, input.saved->plan);
  } else if (text && options.recipe == "-") {
    input.options.choices.texts[path] = *text;
  }
  input.recipe = recipe::load(input.options.recipe, input.options.choices, whole_recipe_shape());
  if (input.saved) {
    require_left_out(input.saved->plan, input);
    input.recipe.texts[path] = *text;  // For the run after a reboot.
  }
  if (input.saved && input.saved->plan.lock) {
    input.lock = lock::read_lock_file(options.recipe, *input.saved->plan.lock);
  } else if (options.locked) {
    input.lock = read_lock(lock_path(input));
    if (!input.lock) {
      throw Error("there is no lock at " + lock_path(input).str(), "`provision lock` writes it");
    }
  }
  return input;
}

Path lock_path(const Input& input) {
  const Options& options = input.options;
  if (options.lock_file) {
    return folder_of(options) / *options.lock_file;
  }
  const Path path = folder_of(options) / options.recipe;
  const auto text = input.recipe.texts.find(path.str());
  if (text == input.recipe.texts.end() || text->second.type != FileType::regular) {
    return folder_of(options) / (replace_all(input.recipe.name, "/", "_") + ".lock");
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

std::string name_in_recipe(const std::string& file, const Options& options) {
  Options own{.recipe = file, .choices = {.variables = options.choices.variables}};
  if (names_archive(own)) {
    own.cache_directory = options.cache_directory;
    return read_input(own).recipe.name;
  }
  const recipe::Text text = text_named(own).value_or(recipe::Text{});
  Problems ignored;
  std::string name = recipe::parse_yaml(file, text.text, ignored)["name"].text;
  if (!name.empty() && !contains(name, "${{")) {
    return name;
  }
  own.choices.texts[(folder_of(own) / file).str()] = text;
  return read_input(own).recipe.name;
}

SavedPlan saved_plan(const Input& input, const Machine& machine, const Plan& plan) {
  const Options& options = input.options;
  SavedPlan saved{.recipe = options.recipe,
                  .folder = folder_of(options),
                  .extras = options.choices.extras,
                  .upgrades = options.upgrades,
                  .user = options.user,
                  .for_tree = options.root.has_value(),
                  .checks = saved_checks(plan),
                  .image = options.image,
                  .first_boot = !options.no_first_boot};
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

}  // namespace provision::cli
