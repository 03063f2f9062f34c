#include "stack/constraints.hpp"

#include <fmt/core.h>

#include "stack/own_packages.hpp"
#include "stack/series.hpp"
#include "stack/system.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

// A framework among the stack's packages is the stack's own, unless it is asked for without CUDA.
void adopt_framework(Constraints& constraints, const Value& spec, const Place& place) {
  const std::string from = manager_of(spec.text, place.is_conda() ? "conda" : "pip");
  const auto mention = mention_in(spec, from);
  if (mention && is_framework(mention->component) && (place.is_conda() || from == "pip") &&
      !lacks_cuda(spec.text)) {
    const bool has_one_source = manager_of(spec.text, "pip") == manager_of(spec.text, "conda");
    constraints.parts.emplace(mention->component,
                              Constraint{.sources = has_one_source ? Strings{from} : Strings{}});
  }
}

// Whether the stack itself installs or relies on something of NVIDIA's.
bool asks_for_cuda(const Constraints& constraints) {
  return std::ranges::any_of(constraints.parts, [](const auto& entry) {
    return entry.first != "python" && !entry.second.for_cpu;
  });
}

// What the components that are there cannot do without.
void add_implied(Constraints& constraints, bool installs) {
  const bool installs_cuda =
      installs && std::ranges::any_of(constraints.parts, [](const auto& entry) {
        return is_framework(entry.first) && !entry.second.provided && !entry.second.for_cpu;
      });
  const auto imply = [&](const std::string& component) {
    Constraint& constraint =
        constraints.parts.emplace(component, Constraint{.provided = true}).first->second;
    constraint.provided =
        constraint.provided && !(component == "python" ? installs : installs_cuda);
  };
  if (constraints.has("tensorflow") || constraints.has("jax")) {
    imply("cudnn");
  }
  if (constraints.has_framework()) {
    imply("python");
    imply("cuda");
  }
}

Owner owner_of(const std::string& component, const Constraint& constraint) {
  const std::string only = constraint.sources.size() == 1 ? constraint.sources.front() : "";
  if (std::ranges::find(constraint.installed, only, &Installed::from) ==
      constraint.installed.end()) {
    return Owner::recipe;
  }
  if (only == "host") {
    return Owner::host;
  }
  return component == "python" && only == "system" ? Owner::system : Owner::recipe;
}

void require_keys_of_source(const Value& item, const std::string& from) {
  for (const std::string key : {"manifest", "parts", "to", "file", "url", "sha256"}) {
    if (item.has(key) && from != "tarball" && item.key != "driver") {
      throw Error("'" + key + "' goes with `from: tarball`", "add that, or leave this key out",
                  item[key].key_position);
    }
  }
  if (from == "pip" && item.has("build")) {
    throw Error("'build' is conda's, and " + item.key + " comes from pip", "leave one out",
                item["build"].position);
  }
}

// "> 580.82.07" leaves room in branch 580, although it admits neither 580 nor what it mentions.
void mention_next_releases(Constraint& driver) {
  for (auto& limit : driver.limits) {
    for (const auto& version : limit.names ? Strings{} : limit.mentioned) {
      if (contains(version, ".") && !limit.admits(version)) {
        limit.mentioned.push_back(next_series(version));
      }
    }
  }
}

// Where a range admits none of the branches that the catalog offers, those that its bounds lie in.
Strings unlisted_branches(const Constraint& driver, const Strings& offered) {
  Strings branches;
  for (const auto& version : driver.mentioned()) {
    if (driver.admits(version)) {
      add_once(branches, first_numbers(version, 1));
    }
  }
  const bool admits_an_offer = std::ranges::any_of(offered, [&](const std::string& branch) {
    return driver.admits(branch) || includes(branches, branch);
  });
  return admits_an_offer ? Strings{} : branches;
}

class Reader {
 public:
  Reader(const Request& request, const Site& site)
      : m_request(request), m_stack(request.stack), m_site(site), m_place(place_of(request)) {}

  Constraints read() {
    for (const auto& component : component_names()) {
      if (const Value* words = m_stack.find(component)) {
        add_key(component, *words);
      }
    }
    for (const auto& spec : m_stack["packages"].each()) {
      adopt_framework(m_constraints, spec, m_place);
    }
    require_consistent_sources();
    require_meaning_on_target(m_stack, m_site.facts);
    const bool own_framework = m_constraints.has_framework();
    m_constraints.needs_gpu = asks_for_cuda(m_constraints) || is_on(m_stack["container_toolkit"]) ||
                              is_on(m_stack["fabric_manager"]);
    for (const auto& spec : m_stack["packages"].each()) {
      add_stack_package(m_constraints, spec,
                        manager_of(spec.text, m_place.is_conda() ? "conda" : "pip"),
                        m_site.catalog);
    }
    add_own_packages(m_constraints, m_place, m_request, m_site);
    if (!m_constraints.needs_gpu && m_stack["gpu"].flag() == true) {
      m_constraints.needs_gpu = !has_only_builds_without_cuda(m_constraints, m_request);
      if (!m_constraints.needs_gpu) {
        m_constraints.warnings.emplace_back(
            "the recipe's frameworks are built without CUDA, so `gpu: true` installs no driver "
            "and verifies nothing; add `driver` to the stack if another program needs one");
      }
    }
    add_implied(m_constraints, own_framework);
    if (m_stack.has("cudnn") || m_stack.has("tensorrt")) {
      m_constraints.parts["cuda"].provided = false;
    }
    for (auto& entry : m_constraints.parts) {
      Constraint& constraint = entry.second;
      constraint.sources =
          constraint.sources.empty() ? usual_sources(entry.first) : constraint.sources;
      constraint.installed = installed(entry.first, constraint);
      constraint.owner = owner_of(entry.first, constraint);
    }
    m_constraints.on_windows = m_constraints.needs_gpu && m_site.facts.is_windows();
    m_constraints.windows_driver = has_windows_driver(m_site.facts);
    m_constraints.cards = named_cards(m_stack["gpu"], m_site.catalog);
    if (m_constraints.needs_gpu) {
      if (m_constraints.cards.empty()) {
        m_constraints.cards = cards_of(m_site.facts, m_site.catalog, m_constraints.warnings);
      }
      add_driver();
    }
    return m_constraints;
  }

 private:
  void require_consistent_sources() const {
    for (const auto& item : m_stack.items) {
      const std::string from = source_of(item);
      if (!m_place.is_conda() && (from == "conda" || item.has("build") || item.has("env") ||
                                  item.has("prefix") || item.has("shell_init"))) {
        throw Error(fmt::format("{} asks for conda, and Python is not conda's", item.key),
                    "take Python from conda, or leave conda's keys out", item.position);
      }
      require_keys_of_source(item, from);
      if (is_framework(item.key) && from == "conda" &&
          (source_of(m_stack["cuda"]) == "pip" || source_of(m_stack["cudnn"]) == "pip")) {
        throw Error(item.key + " from conda brings no wheels of CUDA or cuDNN",
                    "take them all from conda, or all from pip", item["from"].position);
      }
      const bool lies_on_the_system = from.empty() ? item.key == "tensorrt" : is_system_wide(from);
      if (is_library(item.key) && lies_on_the_system &&
          !is_system_wide(source_of(m_stack["cuda"]))) {
        throw Error(fmt::format("{} goes beside the system's toolkit, and cuda comes from {}",
                                item.key, source_of(m_stack["cuda"])),
                    "take cuda from the system", m_stack["cuda"]["from"].position);
      }
      if (from == "pip" && !m_constraints.has_framework()) {
        throw Error(item.key + " comes from pip only with a framework's wheels",
                    "add a framework, or take it from conda", item["from"].position);
      }
    }
    if (m_stack["python"].has("env") && m_stack["python"].has("prefix")) {
      throw Error("'env' and 'prefix' cannot be given together", "leave one out",
                  m_stack["python"]["prefix"].key_position);
    }
  }

  void add_key(const std::string& component, const Value& words) {
    Constraint& constraint = m_constraints.parts[component];
    const Value& version = words.type == Value::Type::map ? words["version"] : words;
    const std::string range =
        is_candidate(version.text) ? leading_version(version.text) : version.text;
    if (version.is_set() && !VersionRange::parse(Scheme::dotted, range).is_any()) {
      constraint.limits.push_back(range_limit(range, version.position));
    }
    if (words.has("from") || words.has("build")) {
      constraint.sources = {words.has("from") ? source_of(words) : "conda"};
    }
    if (words.has("index") && !includes(constraint.sources, "conda")) {
      constraint.sources = {"pip"};
      constraint.indexes = indexes_at(words["index"].text);
      constraint.for_cpu = constraint.indexes.lack_cuda(m_site.facts);
      constraint.build =
          constraint.indexes.tags.empty() ? "" : cuda_of_tag(constraint.indexes.tags.front());
    } else if (words.has("build")) {
      constraint.for_cpu = lacks_cuda(words["build"].text);
    }
  }

  // The least intrusive first.
  [[nodiscard]] Strings usual_sources(const std::string& component) const {
    const std::string cuda = source_of(m_stack["cuda"]);
    const bool conda_first = m_place.is_conda() && (cuda.empty() || cuda == "conda");
    Strings sources;
    if (is_framework(component)) {
      sources = conda_first ? Strings{} : Strings{"pip"};
    } else if (component == "python") {
      sources = {m_place.is_conda() ? "conda" : "host"};
    } else if (component == "cuda") {
      sources = needs_only_torch_wheels() ? Strings{"pip"} : Strings{"pip", "conda", "system"};
    } else if (component == "cudnn") {
      sources = conda_first ? Strings{"conda", "system", "tarball", "pip"}
                            : Strings{"system", "tarball", "conda", "pip"};
    } else if (component == "tensorrt") {
      sources = {"system", "tarball"};
    }
    std::erase_if(sources, [&](const std::string& from) {
      return (from == "conda" && !m_place.is_conda()) ||
             (from == "pip" && !m_constraints.has_framework());
    });
    return sources;
  }

  [[nodiscard]] bool needs_only_torch_wheels() const {
    return m_constraints.has("pytorch") &&
           !includes(m_constraints.parts.at("pytorch").sources, "conda") &&
           !m_constraints.has("tensorflow") && !m_constraints.has("jax") &&
           !m_constraints.has("tensorrt") && !m_stack["cudnn"].has("from") &&
           !(m_constraints.has("cudnn") && m_constraints.parts.at("cudnn").is_named) &&
           !is_installed("pytorch", "conda");
  }

  [[nodiscard]] bool is_installed(const std::string& component, const std::string& from) const {
    return std::ranges::any_of(m_request.installed, [&](const Installed& each) {
      return each.component == component && each.from == from;
    });
  }

  [[nodiscard]] std::vector<Installed> installed(const std::string& component,
                                                 const Constraint& constraint) const {
    const std::string first = constraint.sources.empty() ? "" : constraint.sources.front();
    std::vector<Installed> found = m_request.installed;
    std::erase_if(found, [&](const Installed& each) { return each.component != component; });
    // A system toolkit is kept only by a stack that asks for one.
    if (component == "cuda" && (first == "system" || first == "host")) {
      for (const auto& version : m_site.facts.toolkits) {
        if (!leading_version(version).empty()) {
          found.push_back({component, leading_version(version), first});
        }
      }
    }
    if (component == "python" && first == "system") {
      const Value& platform = platform_of(m_site);
      if (found.empty() && platform.is_set()) {
        found.push_back({component, platform["python"].text, first});
      }
    } else if (first != "host" && includes(m_request.upgrades, component)) {
      found.clear();
    }
    return found;
  }

  [[nodiscard]] bool needs_fresh_driver() const {
    return includes(m_request.upgrades, "driver") || m_request.system.is_driver_incomplete;
  }

  // For a stack that does not name its driver.
  Strings driver_sources(const std::string& version) {
    const Facts& facts = m_site.facts;
    if (offered_versions("driver", "system", "", m_site).empty()) {
      if (!facts.has_driver && version.empty()) {
        m_constraints.warnings.emplace_back(
            "the catalog has no driver for this system, so none is installed");
      }
      return {"host"};
    }
    // One that is not loaded yet may be half installed, so the stack still looks after it.
    const bool runs = facts.has_driver && (facts.driver.empty() || facts.driver == version);
    const bool may_serve = (runs || facts.driver_origin == "runfile") && !needs_fresh_driver();
    return may_serve ? Strings{"host", "system"} : Strings{"system"};
  }

  void use_hosts_driver(Constraint& constraint, const std::string& version) {
    const Facts& facts = m_site.facts;
    if (m_stack.has("driver") && source_of(m_stack["driver"]) != "host") {
      m_constraints.warnings.push_back(
          fmt::format("no driver is installed {}: the host's is used, whatever `driver` says",
                      facts.wsl ? "under WSL" : "in a container"));
      constraint.limits.resize(version.empty() ? constraint.limits.size() : 0);
    }
    if (facts.wsl && !facts.has_driver) {
      m_constraints.warnings.push_back(fmt::format(
          "Windows lends WSL no NVIDIA driver, so no GPU will be seen: {}", k_wsl_remedy));
    }
    constraint.sources = {"host"};
  }

  void add_driver() {
    const Facts& facts = m_site.facts;
    Constraint& constraint = m_constraints.parts["driver"];
    const std::string version = leading_version(facts.installed_driver());
    if (facts.wsl || facts.container) {
      use_hosts_driver(constraint, version);
    } else if (constraint.sources.empty()) {
      constraint.sources = m_stack.has("driver") ? Strings{"system"} : driver_sources(version);
    }
    if (!version.empty() && (constraint.sources.front() == "host" || !needs_fresh_driver())) {
      constraint.installed = {{"driver", version, constraint.sources.front()}};
      constraint.owner = owner_of("driver", constraint);
    } else if (!version.empty() && !includes(m_request.upgrades, "driver")) {
      constraint.first_choices = {first_numbers(version, 1)};
    }
    if (!facts.is_windows()) {
      m_constraints.installed_branch =
          m_request.is_for_lock ? "" : first_numbers(facts.driver_on_disk, 1);
      mention_next_releases(constraint);
      append(constraint.first_choices,
             unlisted_branches(constraint, offered_versions("driver", "system", "", m_site)));
    }
    if (facts.is_windows() && !includes(m_request.upgrades, "driver")) {
      constraint.first_choices = constraint.mentioned();
    }
    if (constraint.installed.empty() || constraint.is_fixed()) {
      return;
    }
    if (facts.driver_origin == "runfile") {
      constraint.sources.resize(1);
      constraint.owner = Owner::runfile;
    } else {
      replace_wrong_module(constraint);
    }
  }

  void replace_wrong_module(Constraint& driver) {
    const std::string needed = module_for(m_constraints.cards, m_site);
    const std::string present = installed_module(m_site.facts);
    if (!needed.empty() && !present.empty() && needed != present) {
      m_constraints.warnings.push_back(fmt::format(
          "the cards need the {} kernel module, so driver {} with the {} one is replaced", needed,
          driver.installed.front().version, present));
      driver.disown();
      driver.sources = {"system"};
    }
  }

  const Request& m_request;
  const Value& m_stack;
  const Site& m_site;
  Place m_place;
  Constraints m_constraints;
};

}  // namespace

void Constraint::loosen() {
  limits = {range_limit(">= 0", {})};
  build.clear();
  is_loose = true;
}

void Constraint::disown() {
  installed.clear();
  owner = Owner::recipe;
}

bool Constraint::admits(const std::string& version) const {
  return std::ranges::all_of(limits, [&](const Limit& limit) { return limit.admits(version); });
}

Strings Constraint::mentioned(bool only_named) const {
  Strings versions;
  for (const auto& limit : limits) {
    append(versions, limit.names || !only_named ? limit.mentioned : Strings{});
  }
  return versions;
}

std::string Constraint::text() const {
  Strings texts;
  for (const auto& limit : limits) {
    add_once(texts, limit.names ? limit.mentioned.front() : limit.text);
  }
  return join(texts, " and ");
}

std::string Constraint::label(const std::string& name) const {
  return std::string(trim(name + " " + text())) + (build.empty() ? "" : " for CUDA " + build);
}

bool Constraints::has_framework() const {
  return std::ranges::any_of(parts, [](const auto& entry) { return is_framework(entry.first); });
}

Strings Constraints::names() const {
  Strings names = component_names();
  std::erase_if(names, [&](const std::string& name) { return !has(name); });
  for (const auto& entry : parts) {
    if (!is_component(entry.first)) {
      names.push_back(entry.first);
    }
  }
  return names;
}

Constraints constraints_of(const Request& request, const Site& site) {
  return Reader(request, site).read();
}

Constraints constraints_in(const Place& place, const Request& request, const Constraints& of_stack,
                           const Options& chosen, const Site& site) {
  Constraints constraints{
      .cards = of_stack.cards, .on_target = false, .windows_driver = of_stack.windows_driver};
  add_own_packages(constraints, place, request, site);
  add_implied(constraints, false);
  for (auto& entry : constraints.parts) {
    Strings& sources = entry.second.sources;
    if (sources.empty()) {
      sources = entry.first == "python" ? Strings{"conda"} : Strings{"pip", "conda"};
    }
  }
  if (const Option* driver = find_option(chosen, "driver");
      driver != nullptr && !driver->readings.empty()) {
    const bool is_hosts = of_stack.parts.at("driver").owner == Owner::host;
    constraints.parts["driver"] = {
        .sources = {"host"},
        .installed = {{"driver", driver->readings.front().str(), "host"}},
        .provided = true,
        .owner = is_hosts ? Owner::host : Owner::stack};
  }
  return constraints;
}

const Value& platform_of(const Site& site) {
  static const Value k_none;
  const auto& rows = site.catalog.rows("platforms");
  const auto found = std::ranges::find_if(rows, [&](const Value& row) {
    return row["os"].text == site.facts.os && is_within(site.facts.release, row["release"].text);
  });
  return found == rows.end() ? k_none : *found;
}

}  // namespace provision::stack
