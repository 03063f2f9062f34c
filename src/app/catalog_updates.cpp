#include "app/catalog_updates.hpp"

#include <fmt/core.h>

#include "app/target.hpp"
#include "host/system.hpp"
#include "packages/pip/command.hpp"
#include "stack/look_ups.hpp"
#include "stack/releases.hpp"

namespace provision {
namespace {

constexpr std::chrono::seconds k_look_up_patience{20};
constexpr std::chrono::seconds k_update_patience{300};

// pip takes the wheels from the index that its variable names, so the catalog must describe those.
Network network_for_sources(const Target& target, const Machine& machine) {
  Network network = network_of(target, machine);
  const auto index = host::environment_variable("PIP_INDEX_URL");
  if (index && contains(*index, "://") && network.mirrored(k_pypi) == k_pypi) {
    network.mirrors.push_back({std::string(k_pypi), *index});
  }
  return network;
}

std::vector<Facts> all_systems(const stack::Catalog& catalog) {
  std::vector<Facts> systems;
  for (const auto& row : catalog.rows("systems")) {
    for (const auto& arch : row["when"]["arch"].each()) {
      Value when = row["when"];
      when.set("arch", arch);
      systems.push_back(catalog.fresh_facts({when}));
    }
  }
  return systems;
}

}  // namespace

std::vector<derive::Result> update_catalog(const Target& target, const Strings& sources,
                                           const std::optional<Path>& folder,
                                           stack::Catalog& catalog, const EventSink& events) {
  const Machine machine = open_machine(target);
  derive::Request request{.network = network_for_sources(target, machine),
                          .systems = folder ? all_systems(catalog) : std::vector{machine.facts},
                          .patience = k_update_patience,
                          .folder = folder};
  for (const auto& [table, source] : stack::derived_tables()) {
    if (sources.empty() || includes(sources, source)) {
      request.tables.push_back(table);
    }
  }
  return derive::update(request, catalog, events);
}

CurrentCatalog::CurrentCatalog(stack::Catalog& catalog, const Target& target,
                               const Machine& machine, bool may_ask, EventSink events)
    : m_catalog(catalog),
      m_target(target),
      m_machine(machine),
      m_may_ask(may_ask && !machine.is_preview && !target.facts),
      m_events(events ? std::move(events) : [](const Event&) {}) {
  if (!machine.is_preview && !target.facts) {
    catalog.use_cached_offers();
  }
}

const derive::Result* CurrentCatalog::result_of(const std::string& table) const {
  const auto found = std::ranges::find(m_results, table, &derive::Result::table);
  return found == m_results.end() ? nullptr : &*found;
}

void CurrentCatalog::read(const Strings& tables) {
  derive::Request request{
      .systems = {m_machine.facts}, .keeps_known = true, .patience = k_look_up_patience};
  for (const auto& table : tables) {
    if (result_of(table) == nullptr && m_catalog.derived(table).origin != "site") {
      add_once(request.tables, table);
    }
  }
  if (!request.tables.empty()) {
    request.network = network_for_sources(m_target, m_machine);
    append(m_results, derive::update(request, m_catalog, m_events));
  }
}

// A new release may be built for a new toolkit, need a new cuDNN, and have other builds.
void CurrentCatalog::ask(const std::vector<stack::LookUp>& look_ups) {
  if (!m_may_ask || m_target.network.offline) {
    return;
  }
  Strings tables;
  std::ranges::transform(look_ups, std::back_inserter(tables), &stack::LookUp::table);
  read(tables);
  for (const auto& table : tables) {
    const derive::Result* result = result_of(table);
    if (result != nullptr && !result->added.empty() && m_catalog.framework(table) != nullptr) {
      read({"cuda", "cudnn"});
      if (const std::string builds = table + "_builds"; !stack::source_of_table(builds).empty()) {
        read({builds});
      }
    }
  }
}

void CurrentCatalog::look_up(const Lock& lock) {
  std::vector<stack::LookUp> lacking;
  for (const auto& [name, choice] : lock.stack) {
    const std::string version = stack::leading_version(choice.version);
    if (choice.from == "pip" && !version.empty() && !stack::source_of_table(name).empty() &&
        !stack::is_listed(name, version, m_catalog)) {
      lacking.push_back({name, name});
    }
  }
  ask(lacking);
}

void CurrentCatalog::require_existing(const stack::LookUp& look_up) const {
  const derive::Result* result = result_of(look_up.table);
  if (look_up.lacking.empty() || result == nullptr || !result->versions) {
    return;
  }
  const auto fits = [&](const std::string& each) { return !each.empty() && look_up.admits(each); };
  if (std::ranges::none_of(*result->versions, fits)) {
    const Value& newest = *stack::releases_in(m_catalog.rows(look_up.table)).front().row;
    throw Error(fmt::format("there is no {}: the index has no such release", look_up.lacking),
                fmt::format("the newest is {}; a release from elsewhere needs a row in --catalog",
                            newest["newest"].text_or(newest["version"].text)),
                look_up.position);
  }
}

void CurrentCatalog::report(const stack::LookUp& look_up, stack::Resolution& resolution) const {
  const derive::Result* result = result_of(look_up.table);
  if (result != nullptr && result->problems.empty()) {
    return;
  }
  const stack::DerivedTable& table = m_catalog.derived(look_up.table);
  if (look_up.table == "offers") {
    if (result != nullptr && !result->is_read) {
      add_once(
          resolution.warnings,
          "the index of NVIDIA's repository was not read, so the catalog's list stands for it: " +
              result->problems.front());
    }
    return;
  }
  for (auto& choice : resolution.choices) {
    if (choice.component == look_up.component && look_up.is_open && !choice.is_judged) {
      choice.remark += ", as of " + table.date();
    }
  }
  if (result != nullptr || (m_may_ask && m_target.network.offline)) {
    resolution.warnings.push_back(fmt::format(
        "the catalog knows the releases of {} as of {}, and could not look for later ones: {}",
        look_up.component, table.date(),
        result != nullptr ? result->problems.front() : "this run is offline"));
  }
}

stack::Resolution CurrentCatalog::resolve(const stack::Request& request, const Facts& facts) {
  const size_t before = m_results.size();
  std::optional<stack::Resolution> resolution;
  try {
    resolution = stack::resolve(request, facts, m_catalog);
    ask(resolution->look_ups);
  } catch (const Error&) {
    ask(m_may_ask ? stack::look_ups_after_refusal(request, facts, m_catalog)
                  : std::vector<stack::LookUp>{});
    if (m_results.size() == before) {
      throw;
    }
  }
  if (m_results.size() > before) {
    return resolve(request, facts);
  }
  for (const auto& look_up : resolution->look_ups) {
    require_existing(look_up);
    report(look_up, *resolution);
  }
  for (const auto& result : m_results) {
    append(resolution->warnings, result.notes);
  }
  return *resolution;
}

}  // namespace provision
