#include "cli/project.hpp"

#include <fmt/core.h>

#include "cli/defaults.hpp"
#include "cli/documents.hpp"
#include "engine/kind.hpp"
#include "engine/plan/order.hpp"
#include "host/system.hpp"
#include "image/goals.hpp"
#include "kinds/kinds.hpp"
#include "lock/fit.hpp"
#include "recipe/conditions.hpp"
#include "recipe/yaml.hpp"
#include "stack/expectation.hpp"
#include "stack/installed.hpp"
#include "util/encoding.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

const Lock& lock_for(const lock::LockFile& locks, const Facts& facts) {
  const Lock* found = locks.find(facts);
  if (found == nullptr) {
    Problem problem{"the lock has no section for " + lock::target_of(facts),
                    "run `provision lock` on such a system, or with --root on its tree"};
    for (const auto& entry : locks.targets) {
      problem.details.push_back("it has one for " + entry.first);
    }
    throw Error(problem);
  }
  return *found;
}

}  // namespace

std::vector<Value> with_own_system(std::vector<Value> conditions) {
  if (host::is_windows() &&
      std::ranges::none_of(conditions, [](const Value& each) { return each.has("os"); })) {
    conditions.push_back(Value::map_of({{"os", Value::of("windows")}}));
  }
  return conditions;
}

Facts best_target(const recipe::Recipe& recipe, const stack::Catalog& catalog) {
  const auto request_on = [&](const Facts& facts) {
    const recipe::Part part = recipe.select(facts);
    return stack::Request{part.stack, part.resources, recipe.name, recipe.folder};
  };
  return stack::best_system(with_own_system(recipe.targets), request_on, catalog);
}

Machine machine_for(const Options& options, const recipe::Recipe& recipe) {
  constexpr size_t k_largest_facts = size_t{1} << 20U;
  if (options.fresh) {
    return Machine::for_preview(best_target(recipe, stack::Catalog(options.catalog)), options.user);
  }
  Machine machine =
      options.facts_file
          ? Machine::for_preview(
                read_facts_document(
                    *options.facts_file,
                    decode_text(*options.facts_file,
                                host::read_input(*options.facts_file, k_largest_facts))),
                options.user)
          : open_machine(options);
  for (const auto& target : recipe.targets) {
    recipe::require_target(target, machine.facts);
  }
  return machine;
}

bool has_first_boot(const Options& options, const Machine& machine) {
  const Facts& facts = machine.facts;
  return facts.image && !facts.container && !machine.is_preview && machine.self.is_root() &&
         !options.no_first_boot && facts.arch == host::machine_architecture();
}

Project::Project(const recipe::Recipe& recipe, Machine for_machine, const stack::Catalog& catalog,
                 const Options& options, const lock::LockFile* locks)
    : name(recipe.name),
      texts(recipe.texts),
      machine(std::move(for_machine)),
      part(recipe.select(machine.facts)) {
  const Lock* locked = locks != nullptr ? &lock_for(*locks, machine.facts) : nullptr;
  const Setting setting{machine, [&] {
                          return locked != nullptr && locked->micromamba
                                     ? *locked->micromamba
                                     : catalog.micromamba(machine.facts);
                        }};
  stack::Request request{part.stack, part.resources, name, recipe.folder, options.upgrades};
  request.installed = stack::read_installed(request, setting);
  request.system = stack::read_system(request, machine);
  request.is_for_lock =
      locked != nullptr || options.command == "lock" || options.command == "bundle";
  if (request.is_for_lock) {
    // What a lock was made for must read the same on every machine.
    for (auto& installed : request.installed) {
      installed.wheels.clear();
    }
  }
  stack = locked != nullptr ? lock::resolve_as_locked(request, machine.facts, catalog, *locked)
                            : stack::resolve(request, machine.facts, catalog);
  part.resources = stack.resources;
  if (machine.facts.image && !machine.is_preview) {
    logins = image::take_logins(part.resources, options.network);
  }
  goals = order(goals_of(part.resources, setting));
  expected = stack::expectation_of(request, stack, catalog, setting);
  if (locked != nullptr) {
    lock = lock::with_logins(lock::with_todays_steps(*locked, goals), goals);
    lock::require_fit(*lock, lock::choices_of(part.stack, stack), goals);
  }
  if (includes(Strings{"plan", "apply", "check"}, options.command)) {
    add_image_goals(options);
  }
}

image::Checklist Project::checklist() const {
  image::Checklist list{.recipe = name, .needs_gpu = stack.needs_gpu, .expected = expected};
  if (machine.user) {
    list.user = machine.user->name;
  }
  for (const auto& check : part.checks) {
    list.commands.push_back({check.keys["id"].text, check.keys["run"].texts()});
  }
  return list;
}

void Project::add_image_goals(const Options& options) {
  if (!machine.facts.image || machine.is_preview || !machine.self.is_root()) {
    return;
  }
  if (auto lists = image::archive_lists(goals, machine)) {
    goals.push_back(std::move(lists));
  }
  if (auto keys = machine.facts.is_windows() ? nullptr : image::signing_keys(goals, machine)) {
    goals.push_back(std::move(keys));
  }
  if (has_first_boot(options, machine) && (stack.needs_gpu || !part.checks.empty())) {
    image::Checklist list = checklist();
    std::string basis = list.user.value_or("") + recipe::to_yaml(part.stack);
    for (const auto& command : list.commands) {
      basis += command.id + command_line(command.run);
    }
    list.basis = Sha256::of(redact(basis)).hex();
    goals.push_back(image::first_boot(list, options.upgrades.empty() && !lock, machine));
  }
}

}  // namespace provision::cli
