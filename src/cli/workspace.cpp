// A project with its records: what its plan adds to the recipe's own steps.

#include <fmt/core.h>

#include "apply/conflicts.hpp"
#include "apply/dropped.hpp"
#include "base/quote.hpp"
#include "cli/defaults.hpp"
#include "cli/other_records.hpp"
#include "cli/plan_text.hpp"
#include "cli/project.hpp"
#include "cli/recipe_source.hpp"
#include "cli/stored_addresses.hpp"
#include "host/system.hpp"
#include "plan/follow_ups.hpp"
#include "resources/system/reboot.hpp"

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
  const auto& files = books().ledger.recipe_files;
  if (const auto file = files.find(recipe); file != files.end()) {
    restore_credentials(file->second, m_input.options, m_bench);
  }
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

const resources::Reversal& Workspace::unnamed(const Named& named) {
  if (!m_unnamed) {
    m_unnamed = apply::leftovers_of(books().ledger, {m_project.name}, wishes(named));
  }
  return *m_unnamed;
}

// `check` counts all of it as drift. A run takes back only what nobody has changed.
Effects Workspace::dropped(const Named& named) {
  const auto reading = reading_of(m_input);
  if (!reading) {
    return {};
  }
  Effects effects = apply::dropped_among(unnamed(named).effects, books().ledger, *reading,
                                         m_project.goals, named, m_services);
  const std::set<std::string> changed = m_input.options.command == "check" || effects.empty()
                                            ? std::set<std::string>{}
                                            : apply::changed_among(effects, m_services);
  std::erase_if(effects, [&](const Effect& effect) {
    if (!changed.contains(effect.key())) {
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
  resources::Reversal reversal = unnamed(named);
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

void Workspace::annotate(plan::Plan& plan) {
  append(plan.unrecoverable, m_unrecoverable);
  for (const auto& each : plan.unrecoverable) {
    add_once(plan.warnings, "cannot take back: " + each);
  }
  if (!m_subject.empty() && !plan.steps.empty() && resources::reboots(plan.steps.back())) {
    plan.steps.back().notes = {m_input.options.command + " stops here with exit code 4"};
  }
  append(plan.warnings, m_spared);
  append(plan.warnings, name_clash_of(m_input, books().ledger));
  append(plan.warnings, apply::conflicts_with_other_recipes(plan.steps, books().ledger,
                                                            m_project.name, m_replaced));
  append(plan.warnings, books().warnings);
  warn_of_active_environment(plan, m_project.machine);
  apply::hide_former_secrets(plan.steps, books().ledger);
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
  if (has_past) {
    plan::add_follow_ups(plan, goals, m_project.name, m_services);
    annotate(plan);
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
