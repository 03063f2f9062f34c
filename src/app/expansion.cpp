#include "app/expansion.hpp"

#include <fmt/core.h>

#include "app/target.hpp"
#include "packages/uv/program.hpp"
#include "stack/cards.hpp"

namespace provision {

namespace {

// A project is solved before there is a workspace, so it gets services of its own.
struct SolverServices {
  SolverServices(const PlanRequest& request, const Machine& machine, const StateFolder& state,
                 const recipe::Part& part, const EventSink& events)
      : tools(machine, cache_directory(request, machine), network_of(request, machine)),
        downloader(fetch::Cache(cache_directory(request, machine) / "downloads"), tools.network(),
                   events),
        services{machine,
                 state,
                 downloader,
                 tools,
                 events,
                 nullptr,
                 nullptr,
                 stack::catalog_rows(request.catalog),
                 capabilities_for(part, machine, request)} {
    tools.report_waits_to(events);
    host::catch_interrupts();
  }

  ToolEnvironment tools;
  fetch::Downloader downloader;
  Services services;
};

void name_machine(Value& stack, const PlanRequest& request) {
  if (!request.cards.empty()) {
    stack.set("gpu", request.cards.size() == 1 ? Value::of(request.cards.front())
                                               : Value::list_of(request.cards));
  }
  if (!request.driver.empty() && !stack::wants_no_gpu(stack)) {
    stack.set("driver", Value::map_of({{"from", Value::of("host")}}));
  }
}

}  // namespace

Facts with_driver(Facts facts, const std::string& driver) {
  if (!driver.empty()) {
    facts.has_driver = true;
    facts.driver = driver;
    facts.driver_on_disk.clear();
  }
  return facts;
}

Strings packages_to_upgrade(const PlanRequest& request, const stack::Catalog& catalog) {
  Strings names;
  for (const auto& name : request.upgrades) {
    // A lock names every component, to choose each afresh.
    if (const stack::Framework* framework = catalog.framework(name);
        framework != nullptr && request.purpose != Purpose::lock &&
        request.purpose != Purpose::bundle) {
      names.push_back(framework->package());
    } else if (!catalog.is_component(name)) {
      names.push_back(normalize_python_name(name));
    }
  }
  return names;
}

std::function<Strings()> capabilities_for(const recipe::Part& part, const Machine& machine,
                                          const Target& target) {
  return [&part, &machine, target] {
    const stack::Catalog catalog = catalog_for(target);
    Strings capabilities;
    Strings unknown;
    const auto named = stack::wants_no_gpu(part.stack)
                           ? std::vector<stack::WantedCard>{}
                           : stack::named_cards(part.stack["gpu"], catalog);
    for (const auto& card :
         named.empty() ? stack::cards_of(machine.facts, catalog, unknown) : named) {
      add_once(capabilities, card.capability);
    }
    std::ranges::sort(capabilities);
    return capabilities;
  };
}

projects::Expansion expand_part(recipe::Part& part, const recipe::Recipe& recipe, Machine& machine,
                                const stack::Catalog& catalog, const PlanRequest& request,
                                const Lock* lock, Setting& setting, const EventSink& events) {
  name_machine(part.stack, request);
  const bool is_for_lock = request.purpose == Purpose::lock || request.purpose == Purpose::bundle;
  const bool solves =
      is_for_lock || request.purpose == Purpose::plan || request.purpose == Purpose::apply;
  const Depth depth = solves ? Depth::solve : Depth::look;
  std::optional<StateFolder> state;
  std::optional<SolverServices> own;
  projects::Request asked{
      .recipe = recipe,
      .catalog = catalog,
      .machine = machine,
      .facts = with_driver(machine.facts, request.driver),
      .extras = request.choices.extras,
      .upgrades = packages_to_upgrade(request, catalog),
      .depth = machine.is_preview ? Depth::preview : depth,
      .may_be_missing = machine.is_preview && request.purpose == Purpose::read,
      .is_for_lock = is_for_lock,
      .lock = lock,
      .uv = uv_of(setting),
      .consent =
          [&](const std::string& source) { return request.may_build && request.may_build(source); },
      .state = [&]() -> const StateFolder& {
        return state ? *state : state.emplace(state_directory(request, machine), machine);
      }};
  asked.services = [&]() -> const Services& {
    return own.emplace(request, machine, asked.state(), part, events).services;
  };
  for (const auto& extra : recipe.extras) {
    std::erase(asked.extras, extra.name);
  }
  projects::Expansion expansion = projects::expand(part, asked);
  for (const auto& name : expansion.project ? Strings{} : request.upgrades) {
    if (!catalog.is_component(name)) {
      throw Error(
          fmt::format("--upgrade cannot take '{}'", name),
          suggest(name, catalog.components()) + "; only a project's packages can be named too");
    }
  }
  if (expansion.is_project() && request.purpose == Purpose::bundle) {
    throw Error("a project cannot be bundled",
                "`provision import` makes a recipe of it, which can");
  }
  if (expansion.is_project() && expansion.project->is_lock() && is_for_lock) {
    throw Error(expansion.project->title() + " is this project's lock",
                "commit that file, and apply the project");
  }
  return expansion;
}

}  // namespace provision
