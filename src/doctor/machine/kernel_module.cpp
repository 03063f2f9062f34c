// Why NVIDIA's kernel module is not loaded, or will not be after the next boot.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/kernels.hpp"
#include "resources/kernel/module_goals.hpp"
#include "stack/series.hpp"

namespace provision::doctor {
namespace {

bool has_module(const Scene& scene, const std::string& kernel) {
  return !kernel.empty() && host::module_files(scene.files, kernel, "nvidia").usable();
}

// Builds it, and then loads it or reboots.
std::vector<Mend> building(const Scene& scene, std::vector<Mend> first = {}) {
  first.push_back({"build-module"});
  if (scene.running && scene.facts.driver.empty()) {
    append(first, {{"load-module"}, {"reboot"}});
  }
  return first;
}

bool check_headers(Scene& scene, const std::string& kernel) {
  const std::string build = "/lib/modules/" + kernel + "/build";
  if (scene.probe.has(build)) {
    return false;
  }
  const bool apt = scene.facts.package_manager == "apt";
  const std::string version = replace_all(kernel, "." + scene.facts.arch, "");
  const Mend headers = apt ? Mend{"headers-apt", {{"kernel", Value::of(kernel)}}}
                           : Mend{"headers-rpm", {{"kernel", Value::of(version)}}};
  scene.found(
      {"kernel-headers-missing",
       {build + (scene.probe.type(build) == FileType::link ? " leads nowhere" : " is missing"),
        fmt::format("kernel {} has no module nvidia", kernel)},
       fmt::format("Install {}{}, and build the module with `sudo dkms autoinstall -k {}`. If "
                   "that package is no longer offered, upgrade the kernel and reboot first.",
                   apt ? "linux-headers-" : "kernel-devel-", kernel, kernel),
       scene.facts.package_manager.empty() ? std::vector<Mend>{} : building(scene, {headers})});
  return true;
}

std::optional<uint64_t> kernels_gcc(const Scene& scene, const std::string& kernel) {
  constexpr std::string_view k_setting = "\nCONFIG_GCC_VERSION=";
  constexpr uint64_t k_major = 10000;
  for (const auto& file : {"/lib/modules/" + kernel + "/build/.config", "/boot/config-" + kernel}) {
    const std::string text = "\n" + scene.probe.text(file) + "\n";
    if (const size_t at = text.find(k_setting); at != std::string::npos) {
      const size_t start = at + k_setting.size();
      const auto number = parse_number(text.substr(start, text.find('\n', start) - start));
      return number.value_or(0) > 0 ? std::optional(number.value_or(0) / k_major) : std::nullopt;
    }
  }
  // "(x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0-1ubuntu1~22.04) 12.3.0, ..." or "(gcc version 7.5.0
  // ..."
  const std::string line = kernel == scene.facts.kernel ? scene.probe.text("/proc/version") : "";
  for (const auto& word : split_words(line.substr(std::min(line.find("gcc"), line.size())))) {
    if (contains(stack::leading_version(word), ".")) {
      return parse_number(stack::first_numbers(word, 1));
    }
  }
  return std::nullopt;
}

bool check_compiler(Scene& scene, const std::string& kernel, const std::string& log) {
  const auto needed = kernels_gcc(scene, kernel);
  const auto usual =
      gcc_major(scene.probe, Path(scene.probe.has("/usr/bin/cc") ? "/usr/bin/cc" : "/usr/bin/gcc"));
  if (!needed || !usual || *usual >= *needed) {
    return false;
  }
  const std::string package = fmt::format("gcc-{}", *needed);
  // DKMS may pick the kernel's own compiler where it is installed, so then only its log can tell.
  const bool is_there = scene.probe.has("/usr/bin/" + package);
  if (is_there && !contains(log, "unrecognized command")) {
    return false;
  }
  const bool can_install = !is_there && scene.facts.package_manager == "apt";
  scene.found({"kernel-compiler-mismatch",
               {fmt::format("kernel {} was built by gcc {}, and the default compiler is gcc {}",
                            kernel, *needed, *usual)},
               fmt::format("{} `sudo env CC={} dkms autoinstall -k {}`.",
                           is_there ? "Run" : "Install " + package + ", and run", package, kernel),
               can_install ? building(scene, {{"kernel-gcc", {{"package", Value::of(package)}}}})
                           : std::vector<Mend>{}});
  return true;
}

void check_build(Scene& scene, const std::string& kernel, const host::ModuleSource& source) {
  const std::string record = "/var/lib/dkms/" + source.name + "/" + source.version;
  const std::string log_file = record + "/build/make.log";
  std::string log = scene.probe.start(log_file, size_t{16} << 20U);
  // Its first line names the kernel that it was for.
  log = contains(log.substr(0, log.find('\n')), kernel) ? log : "";
  if (check_headers(scene, kernel) || check_compiler(scene, kernel, log)) {
    return;
  }
  const std::string lack = fmt::format("DKMS has {} {}, and no module of it for kernel {}",
                                       source.name, source.version, kernel);
  for (const auto& line : split_lines(log)) {
    if (contains(line, "error:") || contains(line, "ERROR:") || contains(line, "] Error ")) {
      scene.found({"dkms-build-failed", {lack, fmt::format("{}: {}", log_file, trim(line))}});
      return;
    }
  }
  if (scene.probe.has(record)) {
    scene.found({"dkms-build-failed",
                 {lack},
                 fmt::format("Run `sudo dkms autoinstall -k {}`. If it fails, {} says why; then "
                             "take a newer driver or the previous kernel.",
                             kernel, log_file),
                 building(scene),
                 "DKMS has not built the driver's module for this kernel."});
  }
}

void check_missing_module(Scene& scene, const std::string& kernel) {
  const size_t before = scene.result.diagnosis.findings.size();
  const auto source = host::module_source(scene.files, "nvidia");
  if (source) {
    check_build(scene, kernel, *source);
  }
  if (scene.result.diagnosis.findings.size() > before) {
    return;
  }
  Fault fault{"driver-not-loaded", {fmt::format("kernel {} has no module nvidia", kernel)}};
  for (const auto& link : host::module_files(scene.files, kernel, "nvidia").dangling) {
    fault.evidence.push_back(link.str() + " leads nowhere");
  }
  fault.fix = source ? fmt::format("Build it with `sudo dkms install -m {} -v {} -k {}`.",
                                   source->name, source->version, kernel)
                     : fmt::format(
                           "Install the driver's module package for kernel {}, or its "
                           "DKMS package, which builds one for every kernel.",
                           kernel);
  fault.mends = source ? building(scene) : std::vector<Mend>{};
  if (!scene.running || !scene.facts.driver.empty()) {
    fault.cause = "The kernel that boots next has no NVIDIA module, so the driver will not load.";
  }
  scene.found(fault);
}

bool check_nouveau(Scene& scene) {
  Strings evidence;
  for (const auto& gpu : scene.facts.gpus) {
    const std::string driver = "/sys/bus/pci/devices/" + gpu.address + "/driver";
    // nova_core's driver is named NovaCore.
    const std::string name = scene.probe.link_name(driver);
    if (name == "nouveau" || name == "NovaCore") {
      evidence.push_back(fmt::format("{} drives the card at {}", name, gpu.address));
    }
  }
  for (const auto& rival : evidence.empty() ? host::rival_modules() : Strings{}) {
    if (scene.is_loaded(rival)) {
      evidence.push_back(rival + " is loaded");
    }
  }
  if (evidence.empty()) {
    return false;
  }
  Fault fault{"nouveau-in-use", evidence};
  // With nothing to take its place, a blacklist would only leave the screen dark.
  if (scene.facts.driver_on_disk.empty()) {
    fault.evidence.emplace_back("NVIDIA's driver is not installed");
    fault.fix =
        "Apply a recipe with `driver` in its stack: it blacklists nouveau, installs NVIDIA's "
        "driver and asks for one reboot.";
  } else {
    fault.mends = {{"blacklist-nouveau"}, {"reboot"}};
  }
  scene.found(fault);
  return true;
}

bool check_secure_boot(Scene& scene) {
  // shim can be told to check nothing.
  const bool is_lax = scene.probe.text("/sys/firmware/efi/mok-variables/MokSBStateRT") == "\1";
  if (!scene.facts.secure_boot || is_lax || !host::module_source(scene.files, "nvidia")) {
    return false;
  }
  const std::string key = resources::dkms_key(scene.facts, scene.files).str();
  const std::string certificate = scene.probe.start(key, SIZE_MAX);
  if (resources::is_enrolled(scene.probe, certificate)) {
    return false;
  }
  if (certificate.empty() && scene.probe.has(key)) {
    scene.note("Secure Boot is on, and only root can see whether DKMS's key is enrolled.");
    return false;
  }
  Fault fault{"secure-boot-key-rejected", {"Secure Boot is on, and nvidia is not loaded"}};
  if (certificate.empty()) {
    fault.evidence.push_back("DKMS has no key at " + key);
  } else {
    fault.evidence.push_back(key + " is not among the enrolled keys");
    fault.fix = fmt::format(
        "Run `sudo mokutil --import {}`, reboot, and choose Enroll MOK at the console.", key);
    fault.mends = {{"enroll-key"}, {"reboot"}};
  }
  scene.found(fault);
  return true;
}

Strings lines_that_block(const Scene& scene) {
  Strings places;
  for (const std::string folder : {"/etc/modprobe.d/", "/lib/modprobe.d/"}) {
    for (const auto& name : scene.probe.list(folder)) {
      for (const auto& line : split_lines(scene.probe.text(folder + name))) {
        const std::string plain = join(split_words(line), " ");
        if (name.ends_with(".conf") &&
            (plain == "blacklist nvidia" || plain == "alias nvidia off")) {
          places.push_back(fmt::format("{}{} has `{}`", folder, name, plain));
        }
      }
    }
  }
  return places;
}

void check_unloaded_module(Scene& scene, const std::string& next) {
  const Facts& facts = scene.facts;
  Fault fault{"driver-not-loaded", {"there is an NVIDIA card, and nvidia is not loaded"}};
  if (!has_module(scene, facts.kernel)) {
    fault.evidence.push_back(
        fmt::format("the module is built for kernel {}, and {} is running", next, facts.kernel));
    fault.fix = "Reboot into kernel " + next + ".";
    fault.mends = {{"reboot"}};
  } else if (const Strings blocks = lines_that_block(scene); !blocks.empty()) {
    append(fault.evidence, blocks);
    fault.fix = "Remove that setting (on a laptop, `sudo prime-select on-demand`), and reboot.";
  } else {
    fault.fix = "Run `sudo modprobe nvidia`. If that fails, `dmesg` says why.";
    fault.mends = {{"load-module"}};
  }
  scene.found(fault);
}

}  // namespace

void check_kernel_module(Scene& scene) {
  const Facts& facts = scene.facts;
  if (!scene.owns_kernel() || (scene.running && !scene.has_card)) {
    return;
  }
  const std::string& next = facts.boot_kernel.empty() ? facts.kernel : facts.boot_kernel;
  const bool is_loaded = !facts.driver.empty() || scene.is_loaded("nvidia") || scene.cuda_starts;
  const bool is_installed =
      !facts.driver_on_disk.empty() || has_module(scene, next) || has_module(scene, facts.kernel);
  const bool is_due = scene.running && !is_loaded;
  const bool is_displaced = is_due && check_nouveau(scene);
  if (is_installed && !next.empty() && !has_module(scene, next) &&
      (!is_loaded || next != facts.kernel)) {
    check_missing_module(scene, next);
  } else if (is_due && is_installed) {
    if (!check_secure_boot(scene) && !is_displaced) {
      check_unloaded_module(scene, next);
    }
  } else if (is_due && !is_displaced) {
    scene.found({"driver-not-loaded",
                 {"there is an NVIDIA card, and no driver is installed"},
                 "Apply a recipe with `driver` in its stack; `provision list` shows some.",
                 {},
                 "NVIDIA's driver is not installed."});
  }
}

}  // namespace provision::doctor
