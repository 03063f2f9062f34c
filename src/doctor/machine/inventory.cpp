// This file describes the machine for a bug report.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"

namespace provision::doctor {
namespace {

Inventory system_of(const Context& context) {
  const Facts& facts = context.facts;
  const auto said = [](bool holds, const char* text) { return holds ? text : ""; };
  return {{"os", std::string(trim(facts.os + " " + facts.release))},
          {"arch", facts.arch},
          {"kernel", facts.kernel},
          {"next kernel", facts.boot_kernel == facts.kernel ? "" : facts.boot_kernel},
          {"package manager", facts.package_manager},
          {"tree", said(context.machine.facts.image, "yes")},
          {"wsl", said(facts.wsl, "yes")},
          {"container", said(facts.container, "yes")},
          {"secure boot", said(facts.secure_boot, "on")},
          {"laptop", said(facts.laptop, "yes")}};
}

Inventory driver_of(const Context& context) {
  const Facts& facts = context.facts;
  const auto library = context.loader.find(driver_library(facts));
  return {{"loaded", facts.driver},
          {"installed", facts.driver_on_disk},
          {"origin", facts.driver_origin},
          {"open module", facts.open_module ? "yes" : ""},
          {"nouveau", context.is_loaded("nouveau") ? "loaded" : ""},
          {driver_library(facts), library ? describe(*library) : ""},
          {"cuda starts", context.cuda_starts ? "yes" : ""}};
}

Inventory python_of(const Context& context, const Python& python) {
  Inventory inventory{{"interpreter", python.program.str()}};
  for (const auto& name : context.quirk("reported-python-packages")["names"].texts()) {
    if (const auto record = python.conda.find(name); record != python.conda.end()) {
      inventory.emplace_back(name + " (conda)",
                             record->second.version + " " + record->second.build);
    }
    if (!python.is_from_conda(name)) {
      inventory.emplace_back(name, python.site.version_of(name));
    }
  }
  return inventory;
}

}  // namespace

void take_inventories(Context& context) {
  auto& inventories = context.result.inventories;
  inventories["system"] = system_of(context);
  inventories["driver"] = driver_of(context);
  for (const auto& gpu : context.facts.gpus) {
    inventories["cards"].emplace_back(gpu.address, trim(gpu.device_id + " " + gpu.name));
  }
  const auto nvcc = context.program("nvcc");
  inventories["toolkits"] = {{context.facts.is_windows() ? "installed" : "in /usr/local",
                              join(context.facts.toolkits, ", ")},
                             {"nvcc", nvcc ? context.user_files.resolve(*nvcc).str() : ""}};
  for (const auto* package :
       context.installed(context.quirk("reported-packages")["names"].texts())) {
    inventories["packages"].emplace_back(
        package->name, fmt::format("{}{}{}", package->version, package->held ? " held" : "",
                                   package->installed ? "" : " unconfigured"));
  }
  if (context.python) {
    inventories["python"] = python_of(context, *context.python);
  }
  for (auto& entry : inventories) {
    std::erase_if(entry.second, [](const auto& row) { return row.second.empty(); });
  }
  // Only the listed variables are reported, since any other may hold a secret. Empty ones matter
  // too.
  for (const auto& name : context.quirk("reported-variables")["names"].texts()) {
    if (const auto value = context.variable(name)) {
      inventories["variables"].emplace_back(name, *value);
    }
  }
}

}  // namespace provision::doctor
