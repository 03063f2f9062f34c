#include "stack/system/data_centre.hpp"

#include <fmt/core.h>

#include "stack/cards.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

const char* const k_fabric = "fabric_manager";

bool has_card_with(const std::string& trait, const Site& site) {
  return has_card_named(site.catalog.row("card_traits", "trait", trait)["names"].texts(), site);
}

// A part of the driver's release refuses to start with any other.
Strings add_driver_part(Assembly& assembly, const std::string& name, const std::string& component,
                        const DriverInUse& driver) {
  const Component wanted{
      .version = driver.version, .from = "system", .wanted = assembly.site.stack[component]};
  return assembly.install(component,
                          require_offer(name, wanted, "", assembly.target, assembly.site),
                          Value::map_of({{"driver_release", driver.release}}));
}

Strings add_fabric(Assembly& assembly, const Component& manager, const DriverInUse& driver) {
  if (driver.version.empty()) {
    throw Error("Fabric Manager must have the driver's version, and no driver is installed",
                assembly.selection.find("driver") == nullptr
                    ? "add `driver` to the stack"
                    : "plan this on a machine that has the driver, or let provision install it",
                manager.wanted.position);
  }
  const Site& site = assembly.site;
  // In a rack such as the GB200 NVL72, Fabric Manager runs on the switches, and not on the nodes.
  const bool is_in_rack = has_card_with("rack_nvlink", site);
  const bool has_nvlsm = manager.wanted["nvlsm"].flag().value_or(
      !is_in_rack &&
      (has_card_with("managed_nvlink", site) ||
       (assembly.request.system.has_switch_bridge && !assembly.request.is_for_lock)));
  assembly.target.set_trait("nvlsm", has_nvlsm);
  Strings packages;
  const auto add = [&](const char* name, bool is_needed) {
    append(packages, is_needed ? add_driver_part(assembly, name, k_fabric, driver) : Strings{});
  };
  add("nvlsm", has_nvlsm);
  add(k_fabric, !is_in_rack);
  add("imex", manager.wanted["imex"].flag().value_or(is_in_rack));
  add("switch_libraries", !is_in_rack && assembly.selection.find("dcgm") != nullptr);
  return packages;
}

// Returns the newest major version of CUDA that the driver runs.
std::string cuda_major_of(const std::string& driver, const Catalog& catalog) {
  for (const auto& toolkit : releases_in(catalog.rows("cuda"))) {
    if (driver.empty() || is_in_range(first_numbers(driver, 1),
                                      ">= " + oldest_branch_for(toolkit.version, catalog))) {
      return first_numbers(toolkit.version, 1);
    }
  }
  return {};
}

// Returns the range of the container toolkit that the recipe and its engines leave.
std::string container_toolkit_range(const Component& toolkit, const Value& cdi) {
  if (!cdi.is_set()) {
    return toolkit.range;
  }
  const std::string& range = cdi["also"].text;
  if (toolkit.version.empty()) {
    return toolkit.range.empty() ? range : toolkit.range + ", " + range;
  }
  if (!is_in_range(toolkit.version + "." + k_above_all, range)) {
    throw Error(fmt::format("container_toolkit {} does not keep a CDI specification current",
                            toolkit.version),
                fmt::format("take a version {}, or leave out `engines`", range),
                toolkit.wanted.position);
  }
  return {};
}

}  // namespace

std::string oldest_branch_for(const std::string& cuda, const Catalog& catalog) {
  const Value& row = catalog.row("cuda", "version", cuda);
  return first_numbers(row["floor"].text_or(row["driver"].text), 1);
}

void select_fabric_manager(Assembly& assembly, const Component& driver) {
  const Request& request = assembly.request;
  const SystemState& system = request.system;
  if (!system.has_nvswitch || request.stack.has(k_fabric)) {
    return;
  }
  // A distribution's driver may have that distribution's own Fabric Manager beside it.
  const bool has_another = system.has_fabric_manager && driver.kept && system.has_nvidias_build &&
                           !system.has_nvidias_build();
  const bool is_offered =
      find_offer(k_fabric, {driver.version, "system"}, "", assembly.target, assembly.site)
          .has_value();
  // A lock must serve machines with no switch too.
  if (is_offered && !has_another && !request.is_for_lock) {
    assembly.selection.components[k_fabric] = {.version = driver.version,
                                               .from = "system",
                                               .hold = driver.hold,
                                               .why = "the machine has an NVSwitch"};
  } else if (!system.has_fabric_manager) {
    assembly.selection.warnings.push_back(fmt::format(
        "CUDA does not start behind this machine's NVSwitch without Fabric Manager; {}",
        is_offered ? "add `fabric_manager: true` to the stack, and lock it again"
                   : "the catalog has none for driver " + driver.version + " on this system"));
  }
}

Strings add_driver_daemons(Assembly& assembly, const DriverInUse& driver) {
  Strings packages;
  if (const Component* manager = assembly.selection.find(k_fabric)) {
    packages = add_fabric(assembly, *manager, driver);
  }
  if (assembly.site.stack["driver"]["persistence"].flag() == true) {
    assembly.target.set_trait("nvidias_build", driver.is_from_nvidia);
    append(packages, add_driver_part(assembly, "persistence", "persistence", driver));
  }
  return packages;
}

void add_peermem(Assembly& assembly) {
  if (assembly.site.stack["driver"]["peermem"].flag() != true ||
      assembly.site.facts.borrows_driver()) {
    return;
  }
  Strings driver;
  for (const auto& resource : assembly.resources) {
    if (resource.component == "driver" && resource.kind != "reboot") {
      driver.push_back(resource.keys["id"].text);
    }
  }
  assembly.add_unless_named(
      "kernel_module", "peermem",
      Value::map_of({{"name", Value::of("nvidia-peermem")},
                     {"load", Value::of("true")},
                     {"after", driver.empty() ? Value{} : Value::list_of(driver)}}),
      "peermem");
}

void add_dcgm(Assembly& assembly) {
  const Component* dcgm = assembly.selection.find("dcgm");
  if (dcgm == nullptr) {
    return;
  }
  const Component* driver = assembly.selection.find("driver");
  const std::string major =
      cuda_major_of(driver == nullptr ? "" : driver->version, assembly.site.catalog);
  assembly.target.define("driver-cuda", major);
  assembly.target.set_trait(
      "cuda_12_cards", !assembly.selection.open_module && !major.empty() &&
                           assembly.site.catalog.meets_threshold("dcgm-drops-older-cards", major));
  assembly.install("dcgm", require_offer("dcgm", *dcgm, major, assembly.target, assembly.site));
}

void add_container_toolkit(Assembly& assembly) {
  const std::string name = "container_toolkit";
  const Component* toolkit = assembly.selection.find(name);
  if (toolkit == nullptr) {
    return;
  }
  const Site& site = assembly.site;
  const Strings engines = toolkit->wanted["engines"].texts();
  const Offer offer = require_offer(name, *toolkit, "", assembly.target, site);
  const Offer cdi =
      engines.empty() ? Offer{} : require_offer("cdi", {"", "system"}, "", assembly.target, site);
  const std::string range = container_toolkit_range(*toolkit, cdi.row);
  const Strings packages = assembly.install(
      name, offer, range.empty() ? Value{} : Value::map_of({{"version", Value::of(range)}}));
  if (!engines.empty()) {
    assembly.add_sequels(cdi, packages, name);
    assembly.add(
        "cdi", "cdi",
        Value::map_of({{"engines", Value::list_of(engines)}, {"after", Value::list_of(packages)}}),
        name);
  }
}

}  // namespace provision::stack
