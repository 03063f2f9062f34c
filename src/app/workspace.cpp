#include "app/workspace.hpp"

#include <fmt/core.h>

#include "app/driver_change.hpp"
#include "app/expansion.hpp"
#include "app/judgements.hpp"
#include "app/recipe_source.hpp"
#include "app/runs.hpp"
#include "app/target.hpp"
#include "engine/ledger/ownership.hpp"
#include "host/system.hpp"
#include "kinds/dropped.hpp"
#include "kinds/kinds.hpp"
#include "kinds/reboot.hpp"

namespace provision {
namespace {

bool has_owned(const std::string& recipe, const Ledger& ledger) {
  return std::ranges::any_of(ledger.holdings, [&](const Holding& holding) {
    return std::ranges::count(holding.owners, recipe, &Owner::recipe) > 0;
  });
}

// `given` is a recipe's name, or anything that `apply` takes.
std::string recipe_name(const std::string& given, const PlanRequest& request,
                        const Ledger& ledger) {
  const bool is_file =
      given == "-" || host::Files().follow(absolute(given)).type == FileType::regular;
  if (const auto project = project_named(given, request)) {
    return project->folder.str();
  }
  if (is_file) {
    return name_in_recipe(given, request);
  }
  if (has_owned(absolute(given).str(), ledger)) {
    return absolute(given).str();  // The project's folder is gone.
  }
  if (has_owned(given, ledger) ||
      std::ranges::count(recipe::shipped_recipes(), given, &recipe::ShippedRecipe::name) > 0) {
    return given;
  }
  const Strings known = recipes_in(ledger);
  throw Error(fmt::format("'{}' is neither a file nor a recipe that was applied here", given),
              known.empty()
                  ? "no recipe owns anything; give the --root, --user and sudo that apply had"
                  : suggest(given, known));
}

Machine machine_of(const Input& input) {
  Machine machine = machine_for(input.request, input.recipe);
  machine.from_bundle = input.is_bundle || input.request.purpose == Purpose::bundle;
  return machine;
}

Network network_for(const PlanRequest& request, const Project& project) {
  Network network = network_of(request, project.machine);
  network.mirrors.insert(network.mirrors.begin(), project.logins.begin(), project.logins.end());
  return network;
}

void warn_of_active_environment(Plan& plan, const Machine& machine) {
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

std::optional<int64_t> start_of(const std::optional<Effects>& effects) {
  if (!effects || effects->empty()) {
    return std::nullopt;
  }
  return std::ranges::min(*effects, {}, [](const Effect& each) { return each.origin->began; })
      .origin->began;
}

Obstacles obstacles_for(Purpose purpose) {
  return purpose == Purpose::check ? Obstacles::drift : Obstacles::refused;
}

}  // namespace

Workspace::Workspace(Input input, const EventSink& events)
    : m_input(std::move(input)),
      m_project(m_input.recipe, machine_of(m_input), catalog_for(m_input.request), m_input.request,
                m_input.lock ? &*m_input.lock : nullptr, events),
      m_state(state_directory(m_input.request, m_project.machine), m_project.machine),
      m_tools(m_project.machine, cache_directory(m_input.request, m_project.machine),
              network_for(m_input.request, m_project)),
      m_downloader(fetch::Cache(cache_directory(m_input.request, m_project.machine) / "downloads"),
                   m_tools.network(), events),
      m_services{m_project.machine,
                 m_state,
                 m_downloader,
                 m_tools,
                 events,
                 m_project.lock ? &*m_project.lock : nullptr,
                 nullptr,
                 stack::catalog_rows(m_input.request.catalog),
                 capabilities_for(m_project.part, m_project.machine, m_input.request),
                 &all_kinds()} {
  host::catch_interrupts();
  m_tools.report_waits_to(events);
  m_project.machine.deep = m_input.request.deep;
  if (!m_input.request.deep) {
    m_project.machine.hashes->recall([file = m_state.hashes_file(m_project.name)] {
      return host::Files().read(file).value_or("");
    });
  }
}

Workspace Workspace::without_recipe(const PlanRequest& request, const EventSink& events) {
  return {Input{request}, events};
}

LedgerFile& Workspace::ledger_file() {
  return m_ledger_file ? *m_ledger_file : m_ledger_file.emplace(m_state);
}

WantedThings Workspace::wanted_things(const Named& named) {
  return {named, m_project.stack.standing, ledger_file().ledger, m_services};
}

void Workspace::undo(const std::string& recipe, Effects effects, std::string subject,
                     Strings unrecoverable) {
  m_unrecoverable = std::move(unrecoverable);
  m_project.name = recipe;
  m_undone = with_secrets_marked(std::move(effects), ledger_file().ledger);
  m_subject = std::move(subject);
  const auto& files = ledger_file().ledger.recipe_files;
  if (const auto file = files.find(recipe); file != files.end()) {
    restore_credentials(file->second, m_input.request, m_tools);
  }
}

void Workspace::remove(const std::string& recipe) {
  m_project.name = recipe_name(recipe, m_input.request, ledger_file().ledger);
  if (!includes(recipes_in(ledger_file().ledger), m_project.name)) {
    require_no_other_records(m_project.name, m_input.request, m_project.machine, m_state);
  }
  m_replaced = {m_project.name};
  m_subject = "remove " + m_project.name;
}

ReversalGoals Workspace::reversal_for(const Named& named, Depth depth) {
  if (m_undone) {
    return goals_of({.effects = *m_undone}, m_services, depth);
  }
  Strings recipes = m_replaced;
  if (m_input.request.prune) {
    recipes.push_back(m_project.name);
  }
  Reversal reversal{Manner::remove};
  if (!recipes.empty()) {
    reversal = leftovers_of(ledger_file().ledger, recipes, wanted_things(named));
  }
  if (!m_input.request.prune) {
    append(reversal.effects, dropped(named));
  }
  if (m_subject.empty()) {
    reversal.reason =
        m_replaced.empty() ? "the recipe no longer names it" : m_project.name + " does not name it";
  }
  return goals_of(reversal, m_services, depth);
}

const Reversal& Workspace::unnamed(const Named& named) {
  if (!m_unnamed) {
    m_unnamed = leftovers_of(ledger_file().ledger, {m_project.name}, wanted_things(named));
  }
  return *m_unnamed;
}

// `check` counts all that was dropped as drift. A run takes back only what nobody has changed.
Effects Workspace::dropped(const Named& named) {
  const auto reading = reading_of(m_input);
  if (!reading) {
    return {};
  }
  Effects effects = dropped_among(unnamed(named).effects, ledger_file().ledger, *reading,
                                  m_project.goals, named, m_services);
  const std::set<std::string> changed = m_input.request.purpose == Purpose::check || effects.empty()
                                            ? std::set<std::string>{}
                                            : changed_among(effects, m_services);
  std::erase_if(effects, [&](const Effect& effect) {
    if (!changed.contains(effect.key())) {
      m_dropped.insert(effect.key());
      return false;
    }
    const bool is_path = effect.subject == subjects::k_path;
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
  Reversal reversal = unnamed(named);
  std::erase_if(reversal.effects,
                [&](const Effect& effect) { return m_dropped.contains(effect.key()); });
  std::vector<Step> steps;
  // An error that only --prune would run into must not stop this run.
  best_effort([&] {
    const auto goals = goals_of(reversal, m_services, Depth::look).goals;
    steps = make_plan(goals, m_services, Depth::look).steps;
  });
  std::erase_if(steps, [](const Step& step) { return !step.changes(); });
  return steps;
}

void Workspace::annotate(Plan& plan) {
  append(plan.unrecoverable, m_unrecoverable);
  for (const auto& each : plan.unrecoverable) {
    add_once(plan.warnings, "cannot take back: " + each);
  }
  if (!m_subject.empty() && !plan.steps.empty() && reboots(plan.steps.back())) {
    plan.steps.back().notes = {std::string(m_undone ? "undo" : "remove") +
                               " stops here with exit code 4"};
  }
  append(plan.warnings, m_spared);
  append(plan.warnings, name_clash_of(m_input, ledger_file().ledger));
  append(plan.warnings, conflicts_with_other_recipes(plan.steps, ledger_file().ledger,
                                                     m_project.name, m_replaced));
  append(plan.warnings, ledger_file().warnings);
  warn_of_active_environment(plan, m_project.machine);
  hide_former_secrets(plan.steps, ledger_file().ledger);
}

void Workspace::judge(Plan& plan) {
  const PlanRequest& request = m_input.request;
  if (request.purpose == Purpose::plan || request.purpose == Purpose::apply) {
    judge_wheels(m_project, plan, request);
  }
  m_project.stack.advisories = advisories_of(m_project, plan, request);
  std::ranges::transform(m_project.stack.advisories, std::back_inserter(plan.advisories),
                         &stack::Advisory::text);
}

Plan Workspace::plan(Depth depth) {
  Goals& goals = m_project.goals;
  const PlanRequest& request = m_input.request;
  const bool has_past = !m_project.machine.is_preview;
  ReversalGoals last;
  if (has_past) {
    for (const auto& recipe : request.replaced) {
      m_replaced.push_back(recipe_name(recipe, request, ledger_file().ledger));
    }
    if (m_subject.empty() && includes(m_replaced, m_project.name)) {
      throw Error("--replace names the recipe itself, " + m_project.name,
                  "--prune removes what it no longer names");
    }
    // If another run holds the lock, its unfinished effects are in progress and need no repair.
    if (!ledger_file().ledger.unfinished_effects.empty() &&
        !host::Files().lock_holder(m_state.lock_file())) {
      Goals repairs = repair_goals(ledger_file().ledger.unfinished_effects, m_services);
      goals.insert(goals.begin(), std::move_iterator(repairs.begin()),
                   std::move_iterator(repairs.end()));
    }
  }
  const auto last_goals = [&](const Named& named) -> const Goals& {
    last = has_past ? reversal_for(named, depth) : ReversalGoals{};
    return last.goals;
  };
  Plan plan = make_plan(goals, m_services, depth, last_goals, obstacles_for(request.purpose));
  std::ranges::move(last.goals, std::back_inserter(goals));
  append(plan.warnings, last.warnings);
  append(plan.unrecoverable, last.unrecoverable);
  if (has_past) {
    add_follow_ups(plan, goals, m_project.name, m_services);
    annotate(plan);
  }
  for (const auto& other :
       m_subject.empty() ? Strings{} : sharers_of(ledger_file().ledger, m_project.name, m_undone)) {
    plan.warnings.push_back(
        m_undone ? fmt::format("{} also owns some of this; check that recipe afterwards", other)
                 : fmt::format("what {} also owns stays as it is now", other));
  }
  // doctor's fixes are different recipes under one name, so earlier ones are not leftovers.
  if (has_past && m_subject.empty() && !request.prune && request.purpose != Purpose::fix) {
    plan.leftovers = leftovers(plan.named);
  }
  for (const auto& check : m_project.part.checks) {
    plan.checks.push_back(check.keys["run"].texts());
  }
  if (m_subject.empty()) {
    judge(plan);
  }
  if (has_past && depth == Depth::solve && request.purpose != Purpose::lock &&
      request.purpose != Purpose::bundle) {
    judge_driver_change(m_project, plan, request, ledger_file().ledger, start_of(m_undone));
  }
  if (m_input.saved && depth == Depth::solve) {
    require_unmoved(m_input.saved->plan, plan, m_project.machine);
  }
  plan.warnings.insert(plan.warnings.begin(), m_project.stack.warnings.begin(),
                       m_project.stack.warnings.end());
  return plan;
}

}  // namespace provision
