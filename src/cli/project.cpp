#include "cli/project.hpp"

#include <fmt/core.h>

#include "apply/dropped.hpp"
#include "base/encoding.hpp"
#include "base/quote.hpp"
#include "base/redact.hpp"
#include "cli/defaults.hpp"
#include "cli/documents.hpp"
#include "cli/other_records.hpp"
#include "cli/plan_text.hpp"
#include "cli/recipe_source.hpp"
#include "host/system.hpp"
#include "image/goals.hpp"
#include "lock/fit.hpp"
#include "plan/follow_ups.hpp"
#include "plan/order.hpp"
#include "recipe/conditions.hpp"
#include "recipe/yaml.hpp"
#include "resources/kind.hpp"
#include "resources/system/reboot.hpp"
#include "stack/expectation.hpp"
#include "stack/installed.hpp"

namespace provision::cli {
namespace {

EventSink sink_for(Console& console) {
  return [&console](const Event& event) { console.on(event); };
}

bool has_owned(const std::string& recipe, const apply::Ledger& ledger) {
  return std::ranges::any_of(ledger.holdings, [&](const apply::Holding& holding) {
    return std::ranges::count(holding.owners, recipe, &apply::Owner::recipe) > 0;
  });
}

// `given` is a recipe's name, or anything that `apply` takes.
std::string recipe_name(const std::string& given, const Options& options,
                        const apply::Ledger& ledger) {
  const bool is_file =
      given == "-" || host::Files().follow(absolute(given)).type == FileType::regular;
  if (is_file) {
    return name_in_recipe(given, options);
  }
  if (has_owned(given, ledger) ||
      std::ranges::count(recipe::shipped_recipes(), given, &recipe::ShippedRecipe::name) > 0) {
    return given;
  }
  const Strings known = apply::recipes_in(ledger);
  throw Error(fmt::format("'{}' is neither a file nor a recipe that was applied here", given),
              known.empty()
                  ? "no recipe owns anything; give the --root, --user and sudo that apply had"
                  : suggest(given, known));
}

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

resources::Machine machine_of(const Input& input) {
  resources::Machine machine = machine_for(input.options, input.recipe);
  machine.from_bundle = input.is_bundle || input.options.command == "bundle";
  return machine;
}

Network network_for(const Options& options, const Project& project) {
  Network network = network_of(options, project.machine);
  network.mirrors.insert(network.mirrors.begin(), project.logins.begin(), project.logins.end());
  return network;
}

Lines nothing_to_take_back(const plan::Plan& plan) {
  return {plan.unrecoverable.empty() ? Line{"There is nothing to take back.", Tone::good}
                                     : Line{"No step can take anything back.", Tone::caution}};
}

void warn_of_active_environment(plan::Plan& plan, const resources::Machine& machine) {
  const std::string active = host::environment_variable("CONDA_PREFIX").value_or("");
  for (const auto& step : plan.steps) {
    for (const auto& operation : step.operations) {
      const auto* removal = std::get_if<RemovePath>(&operation);
      if (removal != nullptr && removal->path.str() == active && !machine.is_tree()) {
        plan.warnings.push_back(
            machine.shown(removal->path) +
            " is active in this shell; deactivate it first, or open a new terminal afterwards");
      }
    }
  }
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

resources::Machine machine_for(const Options& options, const recipe::Recipe& recipe) {
  constexpr size_t k_largest_facts = size_t{1} << 20U;
  if (options.fresh) {
    return resources::Machine::imagine(best_target(recipe, stack::Catalog(options.catalog)),
                                       options.user);
  }
  resources::Machine machine =
      options.facts_file
          ? resources::Machine::imagine(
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

bool has_first_boot(const Options& options, const resources::Machine& machine) {
  const Facts& facts = machine.facts;
  return facts.image && !facts.container && !machine.imagined && machine.self.is_root() &&
         !options.no_first_boot && facts.arch == host::machine_architecture();
}

Project::Project(const recipe::Recipe& recipe, resources::Machine for_machine,
                 const stack::Catalog& catalog, const Options& options, const lock::LockFile* locks)
    : name(recipe.name),
      texts(recipe.texts),
      machine(std::move(for_machine)),
      part(recipe.select(machine.facts)) {
  const Lock* locked = locks != nullptr ? &lock_for(*locks, machine.facts) : nullptr;
  const resources::Setting setting{machine, [&] {
                                     return locked != nullptr && locked->micromamba
                                                ? *locked->micromamba
                                                : catalog.micromamba(machine.facts);
                                   }};
  stack::Request request{part.stack, part.resources, name, recipe.folder, options.upgrades};
  request.installed = stack::read_installed(request, setting);
  stack = locked != nullptr ? lock::resolve_as_locked(request, machine.facts, catalog, *locked)
                            : stack::resolve(request, machine.facts, catalog);
  part.resources = stack.resources;
  if (machine.facts.image && !machine.imagined) {
    logins = image::take_logins(part.resources, options.network);
  }
  goals = plan::order(resources::goals_of(part.resources, setting));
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
  if (!machine.facts.image || machine.imagined || !machine.self.is_root()) {
    return;
  }
  if (auto lists = image::archive_lists(goals, machine)) {
    goals.push_back(std::move(lists));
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

Workspace::Workspace(Input input, Console& console)
    : m_input(std::move(input)),
      m_project(m_input.recipe, machine_of(m_input), stack::Catalog(m_input.options.catalog),
                m_input.options, m_input.lock ? &*m_input.lock : nullptr),
      m_state(state_directory(m_input.options, m_project.machine), m_project.machine),
      m_bench(m_project.machine, cache_directory(m_input.options, m_project.machine),
              network_for(m_input.options, m_project)),
      m_downloader(fetch::Cache(cache_directory(m_input.options, m_project.machine) / "downloads"),
                   m_bench.network(), sink_for(console)),
      m_services{m_project.machine, m_state,
                 m_downloader,      m_bench,
                 sink_for(console), m_project.lock ? &*m_project.lock : nullptr} {
  host::catch_interrupts();
  m_project.machine.deep = m_input.options.deep;
  if (!m_input.options.deep) {
    m_project.machine.hashes->recall([file = m_state.hashes_file(m_project.name)] {
      return host::Files().read(file).value_or("");
    });
  }
}

Workspace Workspace::without_recipe(const Options& options, Console& console) {
  return {Input{options}, console};
}

apply::LedgerFile& Workspace::books() {
  return m_books ? *m_books : m_books.emplace(m_state);
}

apply::Wishes Workspace::wishes(const Named& named) {
  return {named, m_project.stack.standing, books().ledger, m_services};
}

void Workspace::undo(const std::string& recipe, Effects effects, std::string subject,
                     Strings unrecoverable) {
  m_unrecoverable = std::move(unrecoverable);
  m_project.name = recipe;
  m_undone = apply::with_secrets_marked(std::move(effects), books().ledger);
  m_subject = std::move(subject);
}

void Workspace::remove(const std::string& recipe) {
  m_project.name = recipe_name(recipe, m_input.options, books().ledger);
  if (!includes(apply::recipes_in(books().ledger), m_project.name)) {
    require_no_other_records(m_project.name, m_input.options, m_project.machine, m_state);
  }
  m_replaced = {m_project.name};
  m_subject = "remove " + m_project.name;
}

resources::ReversalGoals Workspace::reversal_for(const Named& named, resources::Depth depth) {
  if (m_undone) {
    return resources::goals_of({.effects = *m_undone}, m_services, depth);
  }
  Strings recipes = m_replaced;
  if (m_input.options.prune) {
    recipes.push_back(m_project.name);
  }
  resources::Reversal reversal{resources::Manner::remove};
  if (!recipes.empty()) {
    reversal = apply::leftovers_of(books().ledger, recipes, wishes(named));
  }
  if (!m_input.options.prune) {
    append(reversal.effects, dropped(named));
  }
  if (m_subject.empty()) {
    reversal.reason =
        m_replaced.empty() ? "the recipe no longer names it" : m_project.name + " does not name it";
  }
  return resources::goals_of(reversal, m_services, depth);
}

// `check` counts all of it as drift. A run takes back only what nobody has changed.
Effects Workspace::dropped(const Named& named) {
  const auto reading = reading_of(m_input);
  if (!reading) {
    return {};
  }
  const apply::Ledger& ledger = books().ledger;
  Effects effects =
      apply::dropped_among(apply::leftovers_of(ledger, {m_project.name}, wishes(named)).effects,
                           ledger, *reading, m_project.goals, named, m_services);
  std::erase_if(effects, [&](const Effect& effect) {
    if (m_input.options.command == "check" || apply::is_as_provision_left_it(effect, m_services)) {
      m_dropped.insert(effect.key());
      return false;
    }
    const bool is_path = effect.subject == Effect::Subject::path;
    const std::string place = effect.place == Path() ? "" : m_project.machine.shown(effect.place);
    m_spared.push_back(fmt::format(
        "the recipe has dropped {}, which has been changed since and so stays in force; delete it, "
        "or add --prune --allow-destructive",
        is_path ? place
                : fmt::format("'{}'{}{}", effect.name, place.empty() ? "" : " of ", place)));
    return true;
  });
  return effects;
}

std::vector<Step> Workspace::leftovers(const Named& named) {
  resources::Reversal reversal =
      apply::leftovers_of(books().ledger, {m_project.name}, wishes(named));
  std::erase_if(reversal.effects,
                [&](const Effect& effect) { return m_dropped.contains(effect.key()); });
  std::vector<Step> steps;
  // What only --prune would meet is no reason to refuse this run.
  Problems out_of_reach;
  out_of_reach.attempt({}, [&] {
    const auto goals = resources::goals_of(reversal, m_services, resources::Depth::look).goals;
    steps = plan::make_plan(goals, m_services, resources::Depth::look).steps;
  });
  std::erase_if(steps, [](const Step& step) { return !step.changes(); });
  return steps;
}

plan::Plan Workspace::plan(resources::Depth depth) {
  resources::Goals& goals = m_project.goals;
  const Options& options = m_input.options;
  const bool has_past = !m_project.machine.imagined;
  resources::ReversalGoals last;
  if (has_past) {
    for (const auto& recipe : options.replaced) {
      m_replaced.push_back(recipe_name(recipe, options, books().ledger));
    }
    if (m_subject.empty() && includes(m_replaced, m_project.name)) {
      throw Error("--replace names the recipe itself, " + m_project.name,
                  "--prune removes what it no longer names");
    }
    // What a run that is still going has begun needs no repair.
    if (!books().ledger.loose.empty() && !host::Files().lock_holder(m_state.lock_file())) {
      resources::Goals repairs = resources::repair_goals(books().ledger.loose, m_services);
      goals.insert(goals.begin(), std::move_iterator(repairs.begin()),
                   std::move_iterator(repairs.end()));
    }
  }
  plan::Plan plan =
      plan::make_plan(goals, m_services, depth, [&](const Named& named) -> const resources::Goals& {
        last = has_past ? reversal_for(named, depth) : resources::ReversalGoals{};
        return last.goals;
      });
  std::ranges::move(last.goals, std::back_inserter(goals));
  append(plan.warnings, last.warnings);
  append(plan.unrecoverable, last.unrecoverable);
  append(plan.unrecoverable, m_unrecoverable);
  for (const auto& each : plan.unrecoverable) {
    std::erase(plan.warnings, "cannot take back: " + each);
    plan.warnings.push_back("cannot take back: " + each);
  }
  if (has_past) {
    plan::add_follow_ups(plan, goals, m_project.name, m_services);
    if (!m_subject.empty() && !plan.steps.empty() && resources::reboots(plan.steps.back())) {
      plan.steps.back().notes = {options.command + " stops here with exit code 4"};
    }
    append(plan.warnings, m_spared);
    append(plan.warnings, name_clash_of(m_input, books().ledger));
    append(plan.warnings, books().warnings);
    warn_of_active_environment(plan, m_project.machine);
    apply::hide_former_secrets(plan.steps, books().ledger);
  }
  for (const auto& other : m_subject.empty()
                               ? Strings{}
                               : apply::sharers_of(books().ledger, m_project.name, m_undone)) {
    plan.warnings.push_back(
        m_undone ? fmt::format("{} also owns some of this; check that recipe afterwards", other)
                 : fmt::format("what {} also owns stays as it is now", other));
  }
  // Each of doctor's mends is a recipe of its own, under one name.
  if (has_past && m_subject.empty() && !options.prune && !options.fix) {
    plan.leftovers = leftovers(plan.named);
  }
  for (const auto& check : m_project.part.checks) {
    plan.checks.push_back(check.keys["run"].texts());
  }
  if (m_input.saved && depth == resources::Depth::solve) {
    plan::require_unmoved(m_input.saved->plan, plan, m_project.machine);
  }
  plan.warnings.insert(plan.warnings.begin(), m_project.stack.warnings.begin(),
                       m_project.stack.warnings.end());
  return plan;
}

std::string Workspace::heading() const {
  const resources::Machine& machine = m_project.machine;
  std::string where = machine.facts.image ? "this image" : "this machine";
  where = machine.is_tree() ? "the tree " + machine.root.str() : where;
  where = machine.imagined ? "a new install" : where;
  const std::string& system = machine.facts.description;
  const std::string what = (machine.imagined ? "Preview of " : "Plan for ") + m_project.name;
  return fmt::format("{} on {}{}{}", m_subject.empty() ? what : "Plan to " + m_subject, where,
                     system.empty() ? "" : " (" + system + ")",
                     machine.user && !machine.imagined ? ", for " + machine.user->name : "");
}

Lines Workspace::text_of(const plan::Plan& plan) const {
  Lines lines{{heading(), Tone::strong}};
  if (m_input.saved) {
    lines.push_back({"As saved, with sha256 " + m_input.saved->sha256.hex(), Tone::faint});
  }
  lines.emplace_back();
  append(lines, stack_text(m_project.stack.choices));
  const bool has_nothing_to_take_back = !m_subject.empty() && plan.totals().changes == 0;
  append(lines, has_nothing_to_take_back ? nothing_to_take_back(plan)
                                         : plan_text(plan, m_project.machine));
  append(lines, leftovers_text(plan));
  if (!plan.checks.empty()) {
    lines.push_back({"Verification also runs:", Tone::strong});
    for (const auto& command : plan.checks) {
      lines.push_back({"   $ " + command_line(command)});
    }
  }
  append(lines, warnings_text(plan.warnings));
  return lines;
}

}  // namespace provision::cli
