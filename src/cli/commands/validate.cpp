#include "app/description.hpp"
#include "app/target.hpp"
#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"
#include "engine/kind.hpp"
#include "kinds/kinds.hpp"
#include "recipe/selection.hpp"
#include "recipe/yaml.hpp"

namespace provision::cli {

namespace {

// Checks each resource on a system that its `when` allows, since the previewed system may leave it
// out. `conditions` are those around the part, innermost first.
void validate_conditional(const recipe::Part& part, const std::vector<Value>& conditions,
                          const stack::Catalog& catalog, Problems& problems) {
  for (const auto& resource : part.resources) {
    if (contains(recipe::to_yaml(resource.keys), "${{") || recipe::names_nothing(resource.keys)) {
      continue;
    }
    std::vector<Value> own{resource.keys["when"]};
    append(own, conditions);
    const Machine machine =
        Machine::for_preview(catalog.fresh_facts(with_own_system(own)), std::nullopt);
    problems.attempt(resource.position, [&] {
      goals_of({resource}, {machine, [&](std::string_view table) { return catalog.rows(table); }});
    });
  }
}

Exit run_validate(const Options& options, Console& console) {
  recipe::Recipe recipe = read_input(options).recipe;
  Options fresh = options;
  fresh.fresh = true;
  recipe.describe = describer_for(fresh);
  const stack::Catalog catalog = catalog_for(options);
  const Machine machine = Machine::for_preview(best_target(recipe, catalog), std::nullopt);
  Problems problems;
  std::optional<Project> project;
  problems.attempt({}, [&] { project.emplace(recipe, machine, catalog, options); });
  validate_conditional(recipe.body, recipe.targets, catalog, problems);
  for (const auto& extra : recipe.extras) {
    std::vector<Value> conditions{extra.when};
    append(conditions, recipe.targets);
    validate_conditional(extra.part, conditions, catalog, problems);
  }
  problems.throw_if_any();
  const stack::Resolution stack = project ? project->stack : stack::Resolution{};
  if (options.json) {
    console.document(validation_document(recipe.name, stack));
    return Exit::done;
  }
  console.news(stack_text(stack.choices));
  console.result(warnings_text(stack.warnings));
  console.news({{recipe.name + " is valid.", Tone::good}});
  return Exit::done;
}

std::string advice_after_validate(const Options& options) {
  return command_for("plan", options) + " shows what it would do on this machine.";
}

}  // namespace

Subcommand validate_command() {
  return {.name = "validate",
          .description = "Check a recipe's syntax and versions",
          .argument = Argument::recipe,
          .flags = recipe_flags(),
          .examples = {{"validate recipe.yaml", "Reads nothing of this machine"}},
          .run = run_validate,
          .advice = advice_after_validate};
}

}  // namespace provision::cli
