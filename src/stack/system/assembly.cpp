#include "stack/system/assembly.hpp"

#include <fmt/core.h>

#include "catalog/tables.hpp"
#include "stack/releases.hpp"
#include "stack/system.hpp"
#include "stack/system/data_centre.hpp"
#include "stack/system/kernel.hpp"

namespace provision::stack {

Assembly::Assembly(Selection& for_selection, const Request& of_request, const Site& at_site)
    : selection(for_selection),
      request(of_request),
      site(at_site),
      target(at_site),
      names_kernel(describe_kernel(target, of_request, at_site.catalog.base_of(at_site.facts))),
      m_mirror(mirror_of(of_request, at_site)) {
  use_toolkit(cuda());
  target.set_trait("image", site.facts.image);
  target.set_trait("headless", site.stack["driver"]["headless"].flag() == true);
  target.set_trait("open", selection.open_module);
  target.set_trait("own_driver", from("system", "driver") != nullptr);
}

const Component* Assembly::from(const std::string& source, const std::string& name) const {
  const Component* component = selection.find(name);
  return component != nullptr && component->from == source ? component : nullptr;
}

std::string Assembly::cuda() const {
  const Component* toolkit = selection.find("cuda");
  return toolkit == nullptr ? "" : first_numbers(toolkit->version, 2);
}

void Assembly::use_toolkit(const std::string& series) {
  target.define("cuda", series);
  target.define("cuda-dashed", replace_all(series, ".", "-"));
  target.define("cuda-major", first_numbers(series, 1));
}

Value Assembly::driver_packages() const {
  const auto rows = target.rows("driver_packages");
  return rows.empty() ? Value{} : target.fill((*rows.front())["names"]);
}

// A packaged driver may lack a library that a toolkit needs. With any other driver, the package of
// that library would clash.
bool Assembly::forbids_driver() const {
  const Facts& facts = site.facts;
  return facts.borrows_driver() || facts.driver_origin == "runfile" ||
         (from("system", "driver") == nullptr && facts.driver_origin != "package");
}

std::string Assembly::add(const std::string& kind, const std::string& name, Value keys,
                          const std::string& component, const std::string& reason) {
  const int use = ++m_uses[name];
  std::string id = use == 1 ? "stack:" + name : fmt::format("stack:{}-{}", name, use);
  const Position& place =
      site.stack.has(component) ? site.stack[component].key_position : site.stack.position;
  keys.set("id", Value::of(id));
  keys.locate(place);
  resources.push_back({kind, std::move(keys), place, site.folder, reason, component});
  return id;
}

void Assembly::add_unless_named(const std::string& kind, const std::string& name, Value keys,
                                const std::string& component) {
  const auto plain = [](const Value& each) {
    return replace_all(replace_all(each["name"].text, ".service", ""), "_", "-");
  };
  if (!keys.has("name") || std::ranges::none_of(request.resources, [&](const Resource& own) {
        return own.kind == kind && plain(own.keys) == plain(keys);
      })) {
    add(kind, name, std::move(keys), component);
  }
}

Strings Assembly::add_packages(const std::string& name, const Offer& offer, const Value& common,
                               const std::string& component) {
  target.define("version", offer.version);
  target.define("major", first_numbers(offer.version, 1));
  Strings ids;
  for (const auto& entry : offer.row["install"].items) {
    if (!target.suits(entry)) {
      continue;
    }
    Value keys = common;
    for (const auto& key : target.fill(entry).items) {
      keys.set(key.key, key);
    }
    if (common.has("version")) {
      keys.set("version", common["version"]);
    }
    // An entry with no version of its own, such as nvidia-prime, is no part of a release.
    if (keys["version"].text.empty()) {
      keys.erase("version");
      keys.erase("driver_release");
    }
    if (site.facts.is_debian_like()) {
      keys.set("recommends", Value::of("false"));
    }
    if (forbids_driver() && driver_packages().is_set()) {
      keys.set("never", driver_packages());
    }
    const bool is_mirrored =
        !m_mirror.listed_in.empty() && includes(offer.row["repositories"].texts(), "cuda");
    const std::string reason = keys["why"].text_or(
        is_mirrored ? "the mirror in " + m_mirror.listed_in + " stands for NVIDIA's repository"
                    : "");
    keys.erase("why");
    ids.push_back(add("package", name, keys, component, reason));
  }
  return ids;
}

const Value& Assembly::require_key() {
  const Value& key = target.repository_key();
  const std::string& system = target.system()["name"].text;
  if (!key.is_set()) {
    throw Error("the catalog has no key of NVIDIA's repository for " + system,
                "add a row to `repository_keys` with --catalog", site.stack.position);
  }
  if (is_unconfirmed(key)) {
    selection.warnings.push_back(
        fmt::format("the fingerprint of NVIDIA's key for {} is unconfirmed; compare {} with "
                    "NVIDIA's own",
                    system, key["fingerprint"].text));
  }
  return key;
}

// apt takes the distribution's build where NVIDIA's repository lacks the release. The pin must then
// stay as that run wrote it, or the next run would find drift.
bool Assembly::was_sought_from_nvidia(const Component& driver) const {
  const auto offer =
      find_offer("driver", {first_numbers(driver.version, 1), driver.from}, "", target, site);
  return request.system.prefers_nvidia && offer &&
         includes(offer->row["repositories"].texts(), "cuda");
}

void Assembly::add_repository(const Value& row, const std::string& component) {
  const std::string name = "repository-" + target.fill(row["repository"]["name"]).text;
  Value keys = mirrored(target.fill(row["repository"]), m_mirror);
  if (m_uses.contains(name) || !keys.is_set()) {
    return;
  }
  if (keys.has("key") && !keys["key"].has("fingerprint")) {
    Value key = keys["key"];
    key.set("fingerprint", Value::of(require_key()["fingerprint"].text));
    keys.set("key", key);
  }
  if (is_unconfirmed(row)) {
    selection.warnings.push_back(fmt::format("that {} serves {} is unconfirmed", keys["url"].text,
                                             target.system()["name"].text));
  }
  if (row.has("first")) {
    if (!m_uses.contains("transport")) {
      add("package", "transport", Value::map_of({{"name", target.fill(row["first"])}}), component,
          "the package manager needs it to reach the repository");
    }
    keys.set("after", Value::of("stack:transport"));
  }
  add("repository", name, keys, component, row["why"].text);
}

void Assembly::add_repositories(const Offer& offer, const std::string& component) {
  for (std::string group : offer.row["repositories"].texts()) {
    // The repository of CUDA has the container toolkit too.
    group = group == "container-toolkit" && !m_mirror.url.empty() ? "cuda" : group;
    // It is costly to find out, and only the pins of this group depend on it.
    if (group == "cuda" && !m_uses.contains("repository-nvidia-cuda")) {
      const Component* driver = from("system", "driver");
      const auto& has_nvidias_build = request.system.has_nvidias_build;
      const bool stays = driver == nullptr || driver->kept;
      const bool is_nvidias = stays && has_nvidias_build && has_nvidias_build();
      target.set_trait("nvidias_driver", is_nvidias);
      if (stays) {
        target.set_trait("driver_from_nvidia",
                         driver != nullptr && (is_nvidias || was_sought_from_nvidia(*driver)));
      }
    }
    for (const Value* row : target.rows("repositories")) {
      if ((*row)["group"].text == group) {
        add_repository(*row, component);
      }
    }
  }
}

Strings Assembly::install(const std::string& component, const Offer& offer, Value common) {
  add_repositories(offer, component);
  // What is no component itself, such as the persistence daemon, is a part of the driver.
  const Component* owner = selection.find(component);
  owner = owner == nullptr ? selection.find("driver") : owner;
  common.set("hold", Value::of(owner == nullptr || owner->hold ? "true" : "false"));
  common.set("allow_downgrade", Value::of("true"));
  common.set("set", target.fill(offer.row["set"]));
  Strings ids = add_packages(offer.row["component"].text, offer, common, component);
  add_sequels(offer, ids, component);
  return ids;
}

void Assembly::add_sequels(const Offer& offer, const Strings& after, const std::string& component) {
  for (const auto& item : offer.row["then"].items) {
    for (const auto& entry : item.items) {
      if (!target.suits(entry)) {
        continue;
      }
      const std::string& kind = entry.key;
      Value keys = target.fill(entry);
      keys.set("after", after.empty() ? Value{} : Value::list_of(after));
      add_unless_named(kind, fmt::format("{}-{}", offer.row["component"].text, kind), keys,
                       component);
    }
  }
}

std::vector<Resource> system_resources(Selection& selection, const Request& request,
                                       const Site& site) {
  Assembly assembly(selection, request, site);
  add_driver(assembly);
  add_peermem(assembly);
  add_toolkit(assembly);
  add_more_toolkits(assembly);
  if (const Component* nccl = selection.find("nccl")) {
    assembly.install("nccl", require_offer("nccl", *nccl, "", assembly.target, site));
  }
  add_container_toolkit(assembly);
  add_dcgm(assembly);
  return assembly.resources;
}

}  // namespace provision::stack
