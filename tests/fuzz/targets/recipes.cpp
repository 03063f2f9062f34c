// A recipe, taken as far as its preview. A section after it is the file manifest.json.

#include "app/project.hpp"
#include "cli/plan_text.hpp"
#include "fuzz/support/bench.hpp"
#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"
#include "recipe/yaml.hpp"

namespace provision::fuzz {
namespace {

// Even a preview opens the files that these keys name, and it must find only those of the folder.
bool stays_in_folder(const Value& value, bool names_file = false) {
  names_file =
      names_file || value.key == "source" || value.key == "file" || value.key == "manifest";
  const bool is_resource = value.key == "file" && value.type == Value::Type::map;
  return (!names_file || value.text.empty() || (is_word(value.text, "._") && value.text != "..")) &&
         std::ranges::all_of(value.items, [&](const Value& item) {
           return stays_in_folder(item, names_file && !is_resource);
         });
}

bool includes_only_neighbours(std::string_view text) {
  Problems problems;
  return std::ranges::all_of(recipe::parse_yaml("recipe", text, problems)["include"].texts(),
                             [](const std::string& name) { return is_word(name, "."); });
}

Path recipe_folder() {
  write_scratch("recipes/base.yaml",
                "{version: 1, name: base, vars: {env: work}, resources: [package: {name: htop}]}");
  return write_scratch("recipes/notes.txt", "some text\n").parent();
}

recipe::Recipe load(std::string_view text) {
  static const Path k_folder = recipe_folder();
  static const recipe::Shape k_shape = whole_recipe_shape({});

  const size_t manifest = std::min(text.find("\n@@ "), text.size());
  const auto sections = sections_of(text.substr(manifest));
  write_scratch("recipes/manifest.json", sections.empty() ? "" : sections.front().text);
  text = text.substr(0, manifest);
  if (!includes_only_neighbours(text)) {
    throw Error("it includes a file from elsewhere");
  }
  const recipe::Texts texts{{(k_folder / "recipe").str(), {FileType::regular, std::string(text)}}};
  return recipe::load("recipe", {.folder = k_folder, .texts = texts}, k_shape);
}

void preview(const recipe::Recipe& recipe) {
  const Facts facts = catalog().fresh_facts(recipe.targets);
  const recipe::Part part = recipe.select(facts);
  if (!stays_in_folder(part.stack) ||
      !std::ranges::all_of(part.resources, [](const Resource& resource) {
        return stays_in_folder(resource.keys);
      })) {
    return;
  }
  const Project project(recipe, Machine::for_preview(facts, std::nullopt), catalog());
  const Bench tools(project.machine);
  const Plan plan = make_plan(project.goals, tools.services(), Depth::preview);
  require(plan.steps.size() == project.goals.size(), "each goal has a step");
  cli::plan_text(plan, project.machine);
}

void fuzz_recipes(std::string_view input) {
  accepts([&] { preview(load(input)); });
}

const Registration k_recipes("recipes", fuzz_recipes);

}  // namespace
}  // namespace provision::fuzz
