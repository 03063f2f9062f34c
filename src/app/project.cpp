#include "app/project.hpp"

#include "app/catalog_updates.hpp"
#include "app/expansion.hpp"
#include "app/locking.hpp"
#include "app/target.hpp"
#include "app/verification.hpp"
#include "engine/kind.hpp"
#include "engine/plan/order.hpp"
#include "host/system.hpp"
#include "image/goals.hpp"
#include "kinds/kinds.hpp"
#include "lock/fit.hpp"
#include "lock/portable.hpp"
#include "packages/pixi/program.hpp"
#include "recipe/conditions.hpp"
#include "recipe/yaml.hpp"
#include "stack/cards.hpp"
#include "stack/expectation.hpp"
#include "stack/installed.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision {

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

Machine machine_for(const PlanRequest& request, const recipe::Recipe& recipe) {
  if (request.fresh) {
    return Machine::for_preview(best_target(recipe, catalog_for(request)), request.user);
  }
  Machine machine =
      request.facts ? Machine::for_preview(*request.facts, request.user) : open_machine(request);
  if (request.facts && request.purpose == Purpose::lock) {
    machine = solving_for(machine, request);
  }
  // Only previews and Secure Boot need the distribution's row, so other runs do not read it.
  if (machine.is_preview || machine.facts.secure_boot) {
    machine.facts = catalog_for(request).completed(machine.facts);
  }
  for (const auto& target : recipe.targets) {
    recipe::require_target(target, machine.facts);
  }
  return machine;
}

bool has_first_boot(const PlanRequest& request, const Machine& machine) {
  const Facts& facts = machine.facts;
  return facts.image && !facts.container && !machine.is_preview && machine.self.is_root() &&
         !request.no_first_boot && facts.arch == host::machine_architecture();
}

Project::Project(const recipe::Recipe& recipe, Machine for_machine, stack::Catalog catalog,
                 const PlanRequest& request, const lock::LockFile* locks, const EventSink& events)
    : name(recipe.name),
      texts(recipe.texts),
      machine(std::move(for_machine)),
      part(recipe.select(machine.facts)),
      driver(request.driver) {
  const Lock* locked =
      locks != nullptr
          ? &lock::section_for(*locks, machine, {part.stack, part.resources, name, recipe.folder},
                               catalog)
          : nullptr;
  Setting setting{machine, stack::catalog_rows(request.catalog),
                  locked != nullptr ? locked->bootstrap : std::nullopt};
  // A conda package may have the name of a component, as cudnn has.
  Strings upgrades = request.upgrades;
  append(upgrades, packages_to_upgrade(request, catalog));
  offer_pixi(setting, upgrades, [may_build = request.may_build] {
    return may_build && may_build("the pixi project");
  });
  expansion = expand_part(part, recipe, machine, catalog, request, locked, setting, events);
  if (expansion.pins) {
    offer_pins(setting, expansion.pins);
  }
  // A project's name is its folder, of which an environment or a kernel takes only the last part.
  stack::Request wanted{part.stack, part.resources, name.substr(name.rfind('/') + 1), recipe.folder,
                        request.upgrades};
  wanted.installed = stack::read_installed(wanted, catalog, setting);
  wanted.system = stack::read_system(wanted, catalog, machine);
  wanted.system_python = stack::read_system_python(wanted, machine);
  wanted.is_preview = machine.is_preview;
  wanted.today = machine.is_preview ? "" : host::utc_timestamp();
  wanted.is_for_lock =
      locked != nullptr || request.purpose == Purpose::lock || request.purpose == Purpose::bundle;
  if (wanted.is_for_lock) {
    // Installed wheels are ignored, so that a lock's requests are the same on every machine.
    for (auto& installed : wanted.installed) {
      installed.wheels.clear();
    }
  }
  resolve_stack(wanted, catalog, request, locked, events);
  if (machine.facts.image && !machine.is_preview) {
    logins = image::take_logins(part.resources, request.network);
  }
  goals = order(goals_of(part.resources, setting));
  expected = stack::expectation_of(wanted, stack, catalog, setting);
  if (locked != nullptr) {
    lock = lock::with_logins(lock::with_todays_steps(*locked, goals), goals);
    lock::require_locked_pythons(*lock, goals, machine, locked == locks->find(machine.facts));
    lock::require_fit(*lock, lock::choices_of(part.stack, stack), goals, catalog);
  }
  if (includes(std::array{Purpose::plan, Purpose::apply, Purpose::check}, request.purpose)) {
    add_image_goals(request);
  }
}

void Project::resolve_stack(stack::Request& wanted, stack::Catalog& catalog,
                            const PlanRequest& request, const Lock* locked,
                            const EventSink& events) {
  const Facts facts = with_driver(machine.facts, driver);
  CurrentCatalog current(
      catalog, request, machine,
      includes(std::array{Purpose::plan, Purpose::apply, Purpose::lock, Purpose::bundle},
               request.purpose),
      events);
  if (locked != nullptr) {
    current.look_up(*locked);
    stack = lock::resolve_as_locked(wanted, facts, catalog, *locked);
  } else {
    stack = current.resolve(wanted, facts);
  }
  std::erase_if(stack.resources, [](const Resource& resource) {
    return resource.keys["id"].text == projects::k_judged_id;
  });
  append(stack.resources, expansion.installers);
  append(stack.warnings, expansion.warnings);
  part.resources = stack.resources;
  if (expansion.project) {
    projects::credit_project(stack, expansion, catalog);
  }
}

bool Project::goes_without_card() const {
  return expansion.is_project() && !machine.facts.image && stack::lacks_card(machine.facts);
}

image::Checklist Project::checklist() const {
  image::Checklist list{.recipe = name,
                        .needs_gpu = stack.needs_gpu,
                        .expected = expected,
                        .hardware = expected_hardware(part.expect)};
  if (machine.user) {
    list.user = machine.user->name;
  }
  for (const auto& check : part.checks) {
    list.commands.push_back({check.keys["id"].text, check.keys["run"].texts()});
  }
  return list;
}

void Project::add_image_goals(const PlanRequest& request) {
  if (!machine.facts.image || machine.is_preview || !machine.self.is_root()) {
    return;
  }
  if (auto lists = image::archive_lists(goals, machine)) {
    goals.push_back(std::move(lists));
  }
  if (auto keys = machine.facts.is_windows() ? nullptr : image::signing_keys(goals, machine)) {
    goals.push_back(std::move(keys));
  }
  if (has_first_boot(request, machine) &&
      (stack.needs_gpu || !part.checks.empty() || expected_hardware(part.expect).is_set())) {
    image::Checklist list = checklist();
    std::string basis = list.user.value_or("") + recipe::to_yaml(part.stack);
    basis += part.expect.is_set() ? recipe::to_yaml(part.expect) : "";
    for (const auto& command : list.commands) {
      basis += command.id + command_line(command.run);
    }
    list.basis = Sha256::of(redact(basis)).hex();
    goals.push_back(image::first_boot(list, request.upgrades.empty() && !lock, machine));
  }
}

}  // namespace provision
