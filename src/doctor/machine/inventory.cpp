// What a bug report says of the machine.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"

namespace provision::doctor {
namespace {

Inventory system_of(const Scene& scene) {
  const Facts& facts = scene.facts;
  const auto said = [](bool holds, const char* text) { return holds ? text : ""; };
  return {{"os", std::string(trim(facts.os + " " + facts.release))},
          {"arch", facts.arch},
          {"kernel", facts.kernel},
          {"next kernel", facts.boot_kernel == facts.kernel ? "" : facts.boot_kernel},
          {"package manager", facts.package_manager},
          {"tree", said(scene.machine.facts.image, "yes")},
          {"wsl", said(facts.wsl, "yes")},
          {"container", said(facts.container, "yes")},
          {"secure boot", said(facts.secure_boot, "on")},
          {"laptop", said(facts.laptop, "yes")}};
}

Inventory driver_of(const Scene& scene) {
  const Facts& facts = scene.facts;
  const auto library = scene.loader.find(driver_library(facts));
  return {{"loaded", facts.driver},
          {"installed", facts.driver_on_disk},
          {"origin", facts.driver_origin},
          {"open module", facts.open_module ? "yes" : ""},
          {"nouveau", scene.is_loaded("nouveau") ? "loaded" : ""},
          {driver_library(facts), library ? describe(*library) : ""},
          {"cuda starts", scene.cuda_starts ? "yes" : ""}};
}

Inventory python_of(const Scene& scene, const Python& python) {
  Inventory inventory{{"interpreter", python.program.str()}};
  for (const auto& name : scene.quirk("reported-python-packages")["names"].texts()) {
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

void take_inventories(Scene& scene) {
  auto& inventories = scene.result.inventories;
  inventories["system"] = system_of(scene);
  inventories["driver"] = driver_of(scene);
  for (const auto& gpu : scene.facts.gpus) {
    inventories["cards"].emplace_back(gpu.address, trim(gpu.device_id + " " + gpu.name));
  }
  const auto nvcc = scene.program("nvcc");
  inventories["toolkits"] = {
      {scene.facts.is_windows() ? "installed" : "in /usr/local", join(scene.facts.toolkits, ", ")},
      {"nvcc", nvcc ? scene.user_files.resolve(*nvcc).str() : ""}};
  for (const auto* package : scene.installed(scene.quirk("reported-packages")["names"].texts())) {
    inventories["packages"].emplace_back(
        package->name, fmt::format("{}{}{}", package->version, package->held ? " held" : "",
                                   package->installed ? "" : " unconfigured"));
  }
  if (scene.python) {
    inventories["python"] = python_of(scene, *scene.python);
  }
  for (auto& entry : inventories) {
    std::erase_if(entry.second, [](const auto& row) { return row.second.empty(); });
  }
  // An empty one matters too. They are named one by one, since any other may hold a secret.
  for (const auto& name : scene.quirk("reported-variables")["names"].texts()) {
    if (const auto value = scene.variable(name)) {
      inventories["variables"].emplace_back(name, *value);
    }
  }
}

}  // namespace provision::doctor
