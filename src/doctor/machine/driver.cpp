// What keeps CUDA from starting although the module may be loaded.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/kernels.hpp"
#include "stack/series.hpp"

namespace provision::doctor {
namespace {

using stack::dotted;

bool is_stub(const Library& library) {
  return includes(library.real.parts(), "stubs") || includes(library.path.parts(), "stubs");
}

// ldconfig gives a stub the driver's soname, and some programs ask for the bare name.
std::optional<Library> first_stub(const Loader& loader) {
  Strings folders = loader.path();
  append(folders, loader.system_folders());
  if (auto library = loader.find("libcuda.so.1"); library && is_stub(*library)) {
    return library;
  }
  for (const auto& folder : folders) {
    for (const char* name : {"libcuda.so.1", "libcuda.so"}) {
      if (const auto library = loader.find_in({folder}, name)) {
        return is_stub(*library) ? library : std::nullopt;
      }
    }
  }
  return std::nullopt;
}

void check_stub(Scene& scene) {
  const auto stub = first_stub(scene.loader);
  if (!stub) {
    return;
  }
  const std::string folder = stub->path.parent().str();
  Fault fault{"libcuda-stub-34", {stub->path.str() + " is found before any driver's library"}};
  if (includes(scene.loader.path(), folder)) {
    fault.evidence.push_back("LD_LIBRARY_PATH holds " + folder);
    fault.fix = fmt::format(
        "Take {} out of LD_LIBRARY_PATH. To link against it, use LIBRARY_PATH or -L.", folder);
  }
  std::map<Path, std::vector<size_t>> lines;
  for (const auto& listed : scene.loader.listed()) {
    if (Path(listed.folder).name() == "stubs") {
      lines[listed.file].push_back(listed.line);
      fault.evidence.push_back(
          fmt::format("{}:{} lists {}", listed.file.str(), listed.line, listed.folder));
    }
  }
  for (const auto& [file, numbers] : lines) {
    const std::string content = without_lines(scene.files.read(file).value_or(""), numbers);
    fault.mends.push_back(
        {"edit-file", {{"path", Value::of(file.str())}, {"content", Value::of(content)}}});
    fault.fix += fmt::format("{}Remove the stubs line of {}, and run `sudo ldconfig`.",
                             fault.fix.empty() ? "" : " ", file.str());
  }
  if (!lines.empty() || (fault.fix.empty() && stub->path.parent().name() == "stubs")) {
    fault.fix = fault.fix.empty() ? "Run `sudo ldconfig`: its cache is stale." : fault.fix;
    fault.mends.push_back({"forget-stubs"});
  } else if (fault.fix.empty()) {
    fault.fix = fmt::format("Remove the link {}, which leads to the stub.", stub->path.str());
  }
  scene.found(fault);
}

// Set if unattended upgrades can replace the driver under a running module.
std::optional<Mend> hold_mend(const Scene& scene) {
  const auto packages = scene.installed(scene.driver_globs());
  const bool is_on =
      !scene.installed({"unattended-upgrades"}).empty() &&
      contains(scene.probe.text("/etc/apt/apt.conf.d/20auto-upgrades"), "Unattended-Upgrade \"1\"");
  // Held, Ubuntu's signed modules would not follow the kernel.
  if (!is_on || packages.empty() || !scene.installed({"linux-modules-nvidia-*"}).empty() ||
      std::ranges::any_of(packages, &resources::InstalledPackage::held)) {
    return std::nullopt;
  }
  const auto chosen =
      std::ranges::min_element(packages, {}, &resources::InstalledPackage::automatic);
  return Mend{
      "hold-driver",
      {{"package", Value::of((*chosen)->name)}, {"set", Value::list_of(scene.driver_globs())}}};
}

void check_versions(Scene& scene) {
  const Facts& facts = scene.facts;
  const auto library = scene.loader.find("libnvidia-ml.so.1");
  const bool is_known = library && contains(library->version, ".");
  const std::string version = is_known ? library->version : facts.driver_on_disk;
  const auto hold = scene.owns_kernel() ? hold_mend(scene) : std::nullopt;
  if (version.empty() || version == facts.driver) {
    if (hold) {
      scene.note(
          "Unattended upgrades are on and the driver's packages are not held, so an upgrade can "
          "stop CUDA until the next reboot.");
    }
    return;
  }
  Fault fault{
      "driver-library-mismatch",
      {"the loaded module is " + facts.driver,
       is_known ? "the library is " + describe(*library) : "the installed one is " + version}};
  const auto source = host::module_source(scene.files, "nvidia");
  if (facts.container) {
    fault.fix =
        "Remove the driver's packages from the image: the container engine lends the host's.";
  } else if (facts.driver == facts.driver_on_disk || (source && source->version == facts.driver)) {
    fault.fix = fmt::format(
        "A reboot would load {0} again: two installs are mixed. Remove what is left of {1}, or of "
        "{0}{2}.",
        facts.driver, version,
        facts.driver_origin == "runfile" ? "; `sudo nvidia-uninstall` removes the runfile's" : "");
  } else {
    fault.fix = fmt::format("Reboot, which loads {}.{}", version,
                            hold ? " Hold the driver's packages, or it will happen again." : "");
    fault.mends = {{"reboot"}};
    if (hold) {
      fault.evidence.emplace_back("unattended upgrades are on, and the driver is not held");
      fault.mends.push_back(*hold);
    }
  }
  scene.found(fault);
}

void check_pairing(Scene& scene, const Library& library) {
  const std::string& loaded = scene.facts.driver;
  if (!contains(library.version, ".") || library.version == loaded ||
      scene.has_found("driver-library-mismatch")) {
    return;
  }
  const bool is_newer = dotted(library.version) > dotted(loaded);
  const bool is_compat = contains(library.real.str(), "compat");
  const Strings marks = scene.quirk("no-forward-compatibility")["names"].texts();
  const bool is_consumers = std::ranges::any_of(scene.facts.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(marks, [&](const auto& mark) { return contains(gpu.name, mark); });
  });
  if (is_newer && is_compat && !is_consumers) {
    scene.note(describe(library) + " gives forward compatibility over driver " + loaded + ".");
    return;
  }
  scene.found({is_newer && is_consumers ? "forward-compat-804" : "driver-combination-803",
               {"the loaded module is " + loaded, "the first library is " + describe(library)},
               fmt::format("Take {} off the library path, or remove that copy, so that the one of "
                           "driver {} is found.",
                           library.path.parent().str(), loaded)});
}

void check_visible_devices(Scene& scene) {
  const auto value = scene.variable("CUDA_VISIBLE_DEVICES");
  if (!value) {
    return;
  }
  // CUDA reads the list up to its first entry that is no card.
  const std::string first(trim(value->substr(0, value->find(','))));
  const auto index = parse_number(first);
  const size_t count = scene.facts.gpus.size();
  if (first.starts_with("GPU-") || first.starts_with("MIG-") ||
      (index && (count == 0 || *index < count))) {
    return;
  }
  scene.found(
      {"cuinit-no-device-100",
       {fmt::format("CUDA_VISIBLE_DEVICES is '{}'", *value)},
       count == 0 ? "Unset CUDA_VISIBLE_DEVICES."
                  : fmt::format("Unset CUDA_VISIBLE_DEVICES, or give it an index below {}.", count),
       {},
       "CUDA_VISIBLE_DEVICES hides every card."});
}

// The module is loaded on demand, so its absence is a fault only if nothing can load it.
void check_unified_memory(Scene& scene) {
  constexpr uint32_t k_set_user_id = 04000;
  const bool is_loaded = scene.is_loaded("nvidia_uvm");
  const bool lacks_node = scene.probe.has("/dev/nvidiactl") && !scene.probe.has("/dev/nvidia-uvm");
  if (scene.facts.container) {
    if (lacks_node) {
      scene.found({"cuinit-unknown-999",
                   {"the container has /dev/nvidiactl and no /dev/nvidia-uvm"},
                   "Run `nvidia-modprobe -c 0 -u` on the host, and start the container again."});
    }
    return;
  }
  const Path helper("/usr/bin/nvidia-modprobe");
  const bool on_demand =
      scene.probe.has(helper.str()) && (scene.files.follow(helper).mode.bits & k_set_user_id) != 0;
  const bool is_listed = scene.is_loaded("nvidia");
  if (on_demand || (!lacks_node && (is_loaded || !is_listed))) {
    return;
  }
  scene.found({"cuinit-unknown-999",
               {is_loaded ? "/dev/nvidia-uvm is missing" : "nvidia_uvm is not loaded",
                "there is no set-user-id nvidia-modprobe to see to that on demand"},
               is_loaded ? "Install nvidia-modprobe, and run `sudo nvidia-modprobe -c 0 -u`."
                         : "Run `sudo modprobe nvidia_uvm`, and install nvidia-modprobe.",
               is_loaded ? std::vector<Mend>{} : std::vector<Mend>{{"load-uvm"}}});
}

void check_fabric_manager(Scene& scene) {
  const host::Probe& probe = scene.probe;
  // Every machine with the driver may have /dev/nvidia-nvswitchctl.
  const bool has_switch = probe.has("/dev/nvidia-nvswitch0") ||
                          !probe.list("/proc/driver/nvidia-nvswitch/devices").empty();
  const auto is_manager = [&](const std::string& pid) {
    return parse_number(pid) && probe.text("/proc/" + pid + "/comm").starts_with("nv-fabricmanag");
  };
  if (!has_switch || std::ranges::any_of(probe.list("/proc"), is_manager)) {
    return;
  }
  Fault fault{"fabric-manager-802", {"there is an NVSwitch, and no nv-fabricmanager is running"}};
  const auto packages = scene.installed({"nvidia-fabricmanager*", "nvidia-fabric-manager*"});
  const bool is_other = !packages.empty() && std::ranges::none_of(packages, [&](const auto* each) {
    return contains(each->version, scene.facts.driver);
  });
  if (is_other || !probe.has("/usr/bin/nv-fabricmanager")) {
    fault.evidence.push_back(is_other ? packages.front()->name + " is " + packages.front()->version
                                      : "it is not installed");
    fault.fix = fmt::format(
        "Install Fabric Manager {}, the driver's exact version, and start it. `fabric_manager: "
        "true` in a recipe's stack does both.",
        scene.facts.driver);
  } else {
    fault.fix = "Run `sudo systemctl enable --now nvidia-fabricmanager`.";
    fault.mends = {{"start-fabric-manager"}};
  }
  scene.found(fault);
}

void check_library_is_there(Scene& scene) {
  const std::string name = driver_library(scene.facts);
  if (scene.loader.find(name) || !scene.result.diagnosis.findings.empty()) {
    return;
  }
  Fault fault{"libcuda-missing", {"the loader finds no " + name}};
  if (scene.facts.is_windows() || (scene.facts.wsl && !scene.has_card)) {
    fault.cause = "Windows has no NVIDIA driver, or a damaged one.";
    fault.fix = trim(driver_remedy(scene.facts));
  } else if (!scene.has_card) {
    fault.evidence.emplace_back("the recipe needs a GPU, and none is to be seen here");
  } else if (scene.facts.wsl) {
    fault.fix = "List /usr/lib/wsl/lib in /etc/ld.so.conf.d, and run `sudo ldconfig`.";
  } else if (scene.facts.container) {
    fault.fix = "Start the container with `compute` among its NVIDIA_DRIVER_CAPABILITIES.";
  } else {
    fault.fix = fmt::format("Install the driver's libraries, of version {}.", scene.facts.driver);
  }
  scene.found(fault);
}

}  // namespace

std::string driver_remedy(const Facts& facts) {
  return has_windows_driver(facts) ? fmt::format(" To install the driver, {}.",
                                                 facts.wsl ? k_wsl_remedy : k_windows_remedy)
                                   : "";
}

void check_driver(Scene& scene) {
  const Facts& facts = scene.facts;
  if (!facts.is_windows()) {
    check_stub(scene);
  } else if (facts.driver != facts.driver_on_disk && !scene.cuda_starts) {
    scene.found({"driver-not-loaded",
                 {"driver " + facts.driver_on_disk + " is installed"},
                 "Restart Windows.",
                 {},
                 "The card's driver waits for a restart."});
  }
  const bool is_loaded = scene.has_card && !facts.driver.empty() && !facts.is_windows();
  if (is_loaded) {
    check_versions(scene);
  }
  if (!scene.running || !scene.wants_gpu() || scene.cuda_starts) {
    return;
  }
  check_library_is_there(scene);
  if (scene.has_card) {
    check_visible_devices(scene);
  }
  if (!is_loaded) {
    return;
  }
  if (const auto library = scene.loader.find("libcuda.so.1"); library && !is_stub(*library)) {
    check_pairing(scene, *library);
  }
  check_unified_memory(scene);
  if (scene.owns_kernel()) {
    check_fabric_manager(scene);
  }
}

}  // namespace provision::doctor
