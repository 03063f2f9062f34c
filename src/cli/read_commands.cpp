// The commands that change nothing.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/defaults.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"
#include "cli/project.hpp"
#include "engine/kind.hpp"
#include "recipe/conditions.hpp"
#include "recipe/yaml.hpp"

namespace provision::cli {
namespace {

// What `when` leaves out on the imagined machine must make sense too, each by itself, on a system
// that it is meant for. `conditions` are those around the part, innermost first.
void validate_conditional(const recipe::Part& part, const std::vector<Value>& conditions,
                          const stack::Catalog& catalog, Problems& problems) {
  for (const auto& resource : part.resources) {
    if (contains(recipe::to_yaml(resource.keys), "${{")) {
      continue;
    }
    std::vector<Value> own{resource.keys["when"]};
    append(own, conditions);
    const Machine machine =
        Machine::for_preview(recipe::fresh_facts(with_own_system(own)), std::nullopt);
    problems.attempt(resource.position, [&] {
      goals_of({resource}, {machine, [&] { return catalog.micromamba(machine.facts); }});
    });
  }
}

Value resolved_recipe(const recipe::Recipe& recipe, const Project& project) {
  Value resources{.type = Value::Type::list};
  for (const auto& resource : project.part.resources) {
    resources.items.push_back(Value::map_of({{resource.kind, resource.keys}}));
  }
  Value checks;
  for (const auto& check : project.part.checks) {
    checks.type = Value::Type::list;
    checks.items.push_back(check.keys);
  }
  // The stack has become resources; this much of it keeps the GPU checks.
  const Value checked_stack =
      Value::map_of({{"driver", Value::map_of({{"from", Value::of("host")}})}});
  Value whole = Value::map_of(
      {{"version", Value::of("1")},
       {"name", Value::of(recipe.name)},
       {"description", recipe.description.empty() ? Value{} : Value::of(recipe.description)},
       {"target", recipe.targets.front()},
       {"stack", project.stack.needs_gpu ? checked_stack : Value{}},
       {"resources", resources},
       {"verify", checks}});
  // Stars in place of a secret would be applied as they are.
  recipe::SecretReferences references(recipe.secret_variables);
  references.unresolve(whole);
  Value vars{.key = "vars"};
  references.declare_in(vars);
  if (vars.is_set()) {
    whole.items.insert(std::ranges::find(whole.items, "name", &Value::key) + 1, vars);
  }
  return whole;
}

std::string yes_or_no(bool fact) {
  return fact ? "yes" : "no";
}

}  // namespace

Exit run_validate(const Options& options, Console& console) {
  const recipe::Recipe recipe = read_input(options).recipe;
  const stack::Catalog catalog(options.catalog);
  const Machine machine = Machine::for_preview(best_target(recipe, catalog), std::nullopt);
  Problems problems;
  std::optional<Project> project;
  problems.attempt({}, [&] { project.emplace(recipe, machine, catalog); });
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

Exit run_show(const Options& options, Console& console) {
  const recipe::Recipe recipe = read_input(options).recipe;
  // A recipe for another system is shown as it would be there.
  Options where = options;
  if (!options.root && !options.facts_file && !options.fresh) {
    const Facts here = Machine::open(std::nullopt, std::nullopt).facts;
    where.fresh = std::ranges::any_of(recipe.targets, [&](const Value& target) {
      return recipe::first_mismatch(target, here) != nullptr;
    });
  }
  const Project project(recipe,
                        Machine::for_preview(machine_for(where, recipe).facts, options.user),
                        stack::Catalog(options.catalog), options);
  const Value resolved = resolved_recipe(recipe, project);
  if (options.json) {
    console.document(show_document(resolved, project.stack));
    return Exit::done;
  }
  Lines lines;
  for (const auto& line : stack_text(project.stack.choices)) {
    lines.push_back({line.text.empty() ? "" : "# " + line.text, Tone::faint, k_never_folded});
  }
  console.result(lines);
  console.document(recipe::to_yaml(resolved));
  return Exit::done;
}

Exit run_facts(const Options& options, Console& console) {
  const Facts facts = open_machine(options).facts;
  if (options.json) {
    console.document(facts_document(facts));
    return Exit::done;
  }
  const std::string driver = facts.driver.empty() ? "present" : facts.driver;
  const std::string installed = fmt::format("{} ({}{})", facts.driver_on_disk, facts.driver_origin,
                                            facts.open_module ? ", open module" : "");
  std::vector<Strings> rows{
      {"system", facts.description},
      {"os", facts.os},
      {"release", facts.release},
      {"codename", facts.codename},
      {"arch", facts.arch},
      {"kernel", facts.kernel},
      {"next kernel", facts.boot_kernel == facts.kernel ? "" : facts.boot_kernel},
      {"packages", facts.package_manager},
      {"wsl", yes_or_no(facts.wsl)},
      {"container", yes_or_no(facts.container)},
      {"driver", facts.has_driver ? driver : "none"},
      {"installed driver", facts.driver_origin.empty() ? "" : installed},
      {"nouveau", facts.nouveau ? "loaded" : ""},
      {"secure boot", facts.secure_boot ? "on" : ""},
      {"reboot", facts.reboot_pending ? "pending" : ""},
      {"laptop", facts.laptop ? "yes" : ""},
      {"toolkits", join(facts.toolkits, ", ")}};
  for (const auto& gpu : facts.gpus) {
    rows.push_back({"gpu", fmt::format("{} {} {}", gpu.address, gpu.device_id, gpu.name)});
  }
  if (facts.gpus.empty()) {
    rows.push_back({"gpu", facts.wsl ? "not visible under WSL" : "none"});
  }
  std::erase_if(rows, [](const Strings& row) { return row[1].empty(); });
  console.result(table(rows, ""));
  return Exit::done;
}

Exit run_list(const Options& options, Console& console) {
  const auto recipes = recipe::shipped_recipes();
  if (options.json) {
    console.document(list_document(recipes));
    return Exit::done;
  }
  std::vector<Strings> rows;
  rows.reserve(recipes.size());
  for (const auto& recipe : recipes) {
    rows.push_back({recipe.name, recipe.description});
  }
  console.result(table(rows, ""));
  return Exit::done;
}

Exit run_schema(const Options& /*options*/, Console& console) {
  console.document(recipe::to_json_schema(whole_recipe_shape()));
  return Exit::done;
}

}  // namespace provision::cli
