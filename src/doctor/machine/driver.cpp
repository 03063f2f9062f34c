// This file finds what keeps CUDA from starting, even with the module loaded.

#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/kernels.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {
namespace {

using stack::dotted;

bool is_stub(const Library& library) {
  return includes(library.real.parts(), "stubs") || includes(library.path.parts(), "stubs");
}

// ldconfig gives a stub the driver's soname, and some programs ask for the bare name.
std::optional<Library> first_stub(const LibraryPath& loader) {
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

void check_stub(Context& context) {
  const auto stub = first_stub(context.loader);
  if (!stub) {
    return;
  }
  const std::string folder = stub->path.parent().str();
  Fault fault{"libcuda-stub-34", {stub->path.str() + " is found before any driver's library"}};
  if (includes(context.loader.path(), folder)) {
    fault.evidence.push_back("LD_LIBRARY_PATH holds " + folder);
    fault.fix = fmt::format(
        "Take {} out of LD_LIBRARY_PATH. To link against it, use LIBRARY_PATH or -L.", folder);
  }
  std::map<Path, std::vector<size_t>> lines;
  for (const auto& listed : context.loader.listed()) {
    if (Path(listed.folder).name() == "stubs") {
      lines[listed.file].push_back(listed.line);
      fault.evidence.push_back(
          fmt::format("{}:{} lists {}", listed.file.str(), listed.line, listed.folder));
    }
  }
  for (const auto& [file, numbers] : lines) {
    const std::string content = without_lines(context.files.read(file).value_or(""), numbers);
    fault.auto_fixes.push_back(
        {"edit-file", {{"path", Value::of(file.str())}, {"content", Value::of(content)}}});
    fault.fix += fmt::format("{}Remove the stubs line of {}, and run `sudo ldconfig`.",
                             fault.fix.empty() ? "" : " ", file.str());
  }
  if (!lines.empty() || (fault.fix.empty() && stub->path.parent().name() == "stubs")) {
    fault.fix = fault.fix.empty() ? "Run `sudo ldconfig`: its cache is stale." : fault.fix;
    fault.auto_fixes.push_back({"forget-stubs"});
  } else if (fault.fix.empty()) {
    fault.fix = fmt::format("Remove the link {}, which leads to the stub.", stub->path.str());
  }
  context.found(fault);
}

// There is a fix only if unattended upgrades can replace the driver under a running module.
std::optional<AutoFix> hold_fix(const Context& context) {
  const auto packages = context.installed(context.driver_globs());
  const bool is_on = !context.installed({"unattended-upgrades"}).empty() &&
                     contains(context.probe.text("/etc/apt/apt.conf.d/20auto-upgrades"),
                              "Unattended-Upgrade \"1\"");
  // Ubuntu's signed modules would not follow the kernel if they were held.
  if (!is_on || packages.empty() || !context.installed({"linux-modules-nvidia-*"}).empty() ||
      std::ranges::any_of(packages, &InstalledPackage::held)) {
    return std::nullopt;
  }
  const auto chosen = std::ranges::min_element(packages, {}, &InstalledPackage::automatic);
  return AutoFix{
      "hold-driver",
      {{"package", Value::of((*chosen)->name)}, {"set", Value::list_of(context.driver_globs())}}};
}

void check_versions(Context& context) {
  const Facts& facts = context.facts;
  const auto library = context.loader.find("libnvidia-ml.so.1");
  const bool is_known = library && contains(library->version, ".");
  const std::string version = is_known ? library->version : facts.driver_on_disk;
  const auto hold = context.owns_kernel() ? hold_fix(context) : std::nullopt;
  if (version.empty() || version == facts.driver) {
    if (hold) {
      context.note(
          "Unattended upgrades are on and the driver's packages are not held, so an upgrade can "
          "stop CUDA until the next reboot.");
    }
    return;
  }
  Fault fault{
      "driver-library-mismatch",
      {"the loaded module is " + facts.driver,
       is_known ? "the library is " + describe(*library) : "the installed one is " + version}};
  const auto source = host::module_source(context.files, "nvidia");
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
    fault.auto_fixes = {{"reboot"}};
    if (hold) {
      fault.evidence.emplace_back("unattended upgrades are on, and the driver is not held");
      fault.auto_fixes.push_back(*hold);
    }
  }
  context.found(fault);
}

void check_pairing(Context& context, const Library& library) {
  const std::string& loaded = context.facts.driver;
  if (!contains(library.version, ".") || library.version == loaded ||
      context.has_found("driver-library-mismatch")) {
    return;
  }
  const bool is_newer = dotted(library.version) > dotted(loaded);
  const bool is_compat = contains(library.real.str(), "compat");
  const Strings marks = context.quirk("no-forward-compatibility")["names"].texts();
  const bool is_consumers = std::ranges::any_of(context.facts.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(marks, [&](const auto& mark) { return contains(gpu.name, mark); });
  });
  if (is_newer && is_compat && !is_consumers) {
    context.note(describe(library) + " gives forward compatibility over driver " + loaded + ".");
    return;
  }
  context.found(
      {is_newer && is_consumers ? "forward-compat-804" : "driver-combination-803",
       {"the loaded module is " + loaded, "the first library is " + describe(library)},
       fmt::format("Take {} off the library path, or remove that copy, so that the one of "
                   "driver {} is found.",
                   library.path.parent().str(), loaded)});
}

void check_visible_devices(Context& context) {
  const auto value = context.variable("CUDA_VISIBLE_DEVICES");
  if (!value) {
    return;
  }
  // CUDA reads the list up to its first entry that is no card.
  const std::string first(trim(value->substr(0, value->find(','))));
  const auto index = parse_number(first);
  const size_t count = context.facts.gpus.size();
  if (first.starts_with("GPU-") || first.starts_with("MIG-") ||
      (index && (count == 0 || *index < count))) {
    return;
  }
  context.found(
      {"cuinit-no-device-100",
       {fmt::format("CUDA_VISIBLE_DEVICES is '{}'", *value)},
       count == 0 ? "Unset CUDA_VISIBLE_DEVICES."
                  : fmt::format("Unset CUDA_VISIBLE_DEVICES, or give it an index below {}.", count),
       {},
       "CUDA_VISIBLE_DEVICES hides every card."});
}

// The module is loaded on demand, so its absence is a fault only if nothing can load it.
void check_unified_memory(Context& context) {
  constexpr uint32_t k_set_user_id = 04000;
  const bool is_loaded = context.is_loaded("nvidia_uvm");
  const bool lacks_node =
      context.probe.has("/dev/nvidiactl") && !context.probe.has("/dev/nvidia-uvm");
  if (context.facts.container) {
    if (lacks_node) {
      context.found({"cuinit-unknown-999",
                     {"the container has /dev/nvidiactl and no /dev/nvidia-uvm"},
                     "Run `nvidia-modprobe -c 0 -u` on the host, and start the container again."});
    }
    return;
  }
  const Path helper("/usr/bin/nvidia-modprobe");
  const bool on_demand = context.probe.has(helper.str()) &&
                         (context.files.follow(helper).mode.bits & k_set_user_id) != 0;
  const bool is_listed = context.is_loaded("nvidia");
  if (on_demand || (!lacks_node && (is_loaded || !is_listed))) {
    return;
  }
  context.found({"cuinit-unknown-999",
                 {is_loaded ? "/dev/nvidia-uvm is missing" : "nvidia_uvm is not loaded",
                  "there is no set-user-id nvidia-modprobe to see to that on demand"},
                 is_loaded ? "Install nvidia-modprobe, and run `sudo nvidia-modprobe -c 0 -u`."
                           : "Run `sudo modprobe nvidia_uvm`, and install nvidia-modprobe.",
                 is_loaded ? std::vector<AutoFix>{} : std::vector<AutoFix>{{"load-uvm"}}});
}

void check_fabric_manager(Context& context) {
  const host::Probe& probe = context.probe;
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
  const auto packages = context.installed({"nvidia-fabricmanager*", "nvidia-fabric-manager*"});
  const bool is_other = !packages.empty() && std::ranges::none_of(packages, [&](const auto* each) {
    return contains(each->version, context.facts.driver);
  });
  if (is_other || !probe.has("/usr/bin/nv-fabricmanager")) {
    fault.evidence.push_back(is_other ? packages.front()->name + " is " + packages.front()->version
                                      : "it is not installed");
    fault.fix = fmt::format(
        "Install Fabric Manager {}, the driver's exact version, and start it. `fabric_manager: "
        "true` in a recipe's stack does both.",
        context.facts.driver);
  } else {
    fault.fix = "Run `sudo systemctl enable --now nvidia-fabricmanager`.";
    fault.auto_fixes = {{"start-fabric-manager"}};
  }
  context.found(fault);
}

void check_library_is_there(Context& context) {
  const std::string name = driver_library(context.facts);
  if (context.loader.find(name) || !context.result.diagnosis.findings.empty()) {
    return;
  }
  Fault fault{"libcuda-missing", {"the loader finds no " + name}};
  if (context.facts.is_windows() || (context.facts.wsl && !context.has_card)) {
    fault.cause = "Windows has no NVIDIA driver, or a damaged one.";
    fault.fix = trim(driver_remedy(context.facts));
  } else if (!context.has_card) {
    fault.evidence.emplace_back("the recipe needs a GPU, and none is to be seen here");
  } else if (context.facts.wsl) {
    fault.fix = "List /usr/lib/wsl/lib in /etc/ld.so.conf.d, and run `sudo ldconfig`.";
  } else if (context.facts.container) {
    fault.fix = "Start the container with `compute` among its NVIDIA_DRIVER_CAPABILITIES.";
  } else {
    fault.fix = fmt::format("Install the driver's libraries, of version {}.", context.facts.driver);
  }
  context.found(fault);
}

}  // namespace

std::string driver_remedy(const Facts& facts) {
  return has_windows_driver(facts) ? fmt::format(" To install the driver, {}.",
                                                 facts.wsl ? k_wsl_remedy : k_windows_remedy)
                                   : "";
}

void check_driver(Context& context) {
  const Facts& facts = context.facts;
  if (!facts.is_windows()) {
    check_stub(context);
  } else if (facts.driver != facts.driver_on_disk && !context.cuda_starts) {
    context.found({"driver-not-loaded",
                   {"driver " + facts.driver_on_disk + " is installed"},
                   "Restart Windows.",
                   {},
                   "The card's driver waits for a restart."});
  }
  const bool is_loaded = context.has_card && !facts.driver.empty() && !facts.is_windows();
  if (is_loaded) {
    check_versions(context);
  }
  if (!context.running || !context.wants_gpu() || context.cuda_starts) {
    return;
  }
  check_library_is_there(context);
  if (context.has_card) {
    check_visible_devices(context);
  }
  if (!is_loaded) {
    return;
  }
  if (const auto library = context.loader.find("libcuda.so.1"); library && !is_stub(*library)) {
    check_pairing(context, *library);
  }
  check_unified_memory(context);
  if (context.owns_kernel()) {
    check_fabric_manager(context);
  }
}

namespace {

const std::string k_folder = "/usr/lib/wsl/lib";

void check_linux_driver(Context& context) {
  Fault fault{"wsl-linux-driver"};
  Strings names;
  for (const auto* package :
       context.installed(context.quirk("hides-wsl-driver")["names"].texts())) {
    names.push_back(package->name);
    fault.evidence.push_back(fmt::format("{} {} is installed", package->name, package->version));
  }
  const auto library = context.loader.find_in_system("libcuda.so.1");
  if (library && !library->real.is_within(Path("/usr/lib/wsl")) &&
      !includes(library->real.parts(), "stubs") && !context.cuda_starts) {
    fault.evidence.push_back("the loader finds " + describe(*library));
  }
  if (fault.evidence.empty()) {
    return;
  }
  if (context.cuda_starts) {
    context.note(fmt::format("CUDA starts, but {} of a Linux driver can hide what Windows lends.",
                             join(names, ", ")));
    return;
  }
  if (!names.empty()) {
    fault.fix = fmt::format(
        "Run `sudo apt-get purge {}`. Inside WSL, take CUDA from conda, pip or a cuda-toolkit "
        "package, which bring no driver.",
        join(names, " "));
    fault.auto_fixes = {{"purge-packages", {{"packages", Value::list_of(names)}}}};
  }
  context.found(fault);
}

void check_bare_name(Context& context) {
  Strings folders;
  if (context.python) {
    for (const auto& framework : context.python->frameworks) {
      append(folders, context.python->wheel_folders(framework.package, "lib"));
    }
    folders.push_back((context.python->program.parent().parent() / "lib").str());
  }
  const auto cudnn =
      context.loader.find(context.quirk("opens-bare-libcuda")["names"].texts().front(), folders);
  if (!cudnn || !context.loader.find("libcuda.so.1") ||
      context.loader.find("libcuda.so", {cudnn->path.parent().str()})) {
    return;
  }
  context.found({"wsl-libcuda-so-missing",
                 {"the loader finds libcuda.so.1, and no libcuda.so",
                  cudnn->path.str() + " asks for the latter"},
                 "Add " + k_folder + " to LD_LIBRARY_PATH.",
                 library_path_fix(context, {k_folder})});
}

}  // namespace

void check_wsl(Context& context) {
  if (!context.facts.wsl) {
    return;
  }
  check_linux_driver(context);
  if (!context.has_card) {
    return;
  }
  if (context.probe.type(k_folder + "/libcuda.so.1") == FileType::regular) {
    context.note("ldconfig may warn that " + k_folder +
                 "/libcuda.so.1 is not a symbolic link (wsl-libcuda-not-symlink). Windows ships it "
                 "so, and it does no harm.");
  }
  if (!context.cuda_starts && !context.probe.list("/dev").empty() &&
      !context.probe.has("/dev/dxg")) {
    context.found(
        {"wsl-gpu-blocked", {"Windows lends NVIDIA's libraries, and /dev/dxg is missing"}});
  }
  check_bare_name(context);
}

}  // namespace provision::doctor
