// This file finds why NVIDIA's kernel module is not loaded, or will not be after the next boot.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/kernels.hpp"
#include "kinds/kernel_module/module_goals.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {
namespace {

bool has_module(const Context& context, const std::string& kernel) {
  return !kernel.empty() && host::module_files(context.files, kernel, "nvidia").usable();
}

// These fixes build the module, and then load it or reboot.
std::vector<AutoFix> building(const Context& context, std::vector<AutoFix> first = {}) {
  first.push_back({"build-module"});
  if (context.running && context.facts.driver.empty()) {
    append(first, {{"load-module"}, {"reboot"}});
  }
  return first;
}

bool check_headers(Context& context, const std::string& kernel) {
  const std::string build = "/lib/modules/" + kernel + "/build";
  if (context.probe.has(build)) {
    return false;
  }
  const bool apt = context.facts.is_debian_like();
  const std::string version = replace_all(kernel, "." + context.facts.arch, "");
  const AutoFix headers = apt ? AutoFix{"headers-apt", {{"kernel", Value::of(kernel)}}}
                              : AutoFix{"headers-rpm", {{"kernel", Value::of(version)}}};
  context.found(
      {"kernel-headers-missing",
       {build + (context.probe.type(build) == FileType::link ? " leads nowhere" : " is missing"),
        fmt::format("kernel {} has no module nvidia", kernel)},
       fmt::format("Install {}{}, and build the module with `sudo dkms autoinstall -k {}`. If "
                   "that package is no longer offered, upgrade the kernel and reboot first.",
                   apt ? "linux-headers-" : "kernel-devel-", kernel, kernel),
       context.facts.package_manager.empty() ? std::vector<AutoFix>{}
                                             : building(context, {headers})});
  return true;
}

std::optional<uint64_t> kernels_gcc(const Context& context, const std::string& kernel) {
  constexpr std::string_view k_setting = "\nCONFIG_GCC_VERSION=";
  constexpr uint64_t k_major = 10000;
  for (const auto& file : {"/lib/modules/" + kernel + "/build/.config", "/boot/config-" + kernel}) {
    const std::string text = "\n" + context.probe.text(file) + "\n";
    if (const size_t at = text.find(k_setting); at != std::string::npos) {
      const size_t start = at + k_setting.size();
      const auto number = parse_number(text.substr(start, text.find('\n', start) - start));
      return number.value_or(0) > 0 ? std::optional(number.value_or(0) / k_major) : std::nullopt;
    }
  }
  // /proc/version names the compiler as "(gcc version 7.5.0 ..." or as "(x86_64-linux-gnu-gcc-12
  // (Ubuntu 12.3.0-1ubuntu1~22.04) 12.3.0, ...".
  const std::string line =
      kernel == context.facts.kernel ? context.probe.text("/proc/version") : "";
  for (const auto& word : split_words(line.substr(std::min(line.find("gcc"), line.size())))) {
    if (contains(stack::leading_version(word), ".")) {
      return parse_number(stack::first_numbers(word, 1));
    }
  }
  return std::nullopt;
}

bool check_compiler(Context& context, const std::string& kernel, const std::string& log) {
  const auto needed = kernels_gcc(context, kernel);
  const auto usual = gcc_major(
      context.probe, Path(context.probe.has("/usr/bin/cc") ? "/usr/bin/cc" : "/usr/bin/gcc"));
  if (!needed || !usual || *usual >= *needed) {
    return false;
  }
  const std::string package = fmt::format("gcc-{}", *needed);
  // DKMS may pick the kernel's own compiler where it is installed, so then only its log can tell.
  const bool is_there = context.probe.has("/usr/bin/" + package);
  if (is_there && !contains(log, "unrecognized command")) {
    return false;
  }
  const bool can_install = !is_there && context.facts.is_debian_like();
  context.found(
      {"kernel-compiler-mismatch",
       {fmt::format("kernel {} was built by gcc {}, and the default compiler is gcc {}", kernel,
                    *needed, *usual)},
       fmt::format("{} `sudo env CC={} dkms autoinstall -k {}`.",
                   is_there ? "Run" : "Install " + package + ", and run", package, kernel),
       can_install ? building(context, {{"kernel-gcc", {{"package", Value::of(package)}}}})
                   : std::vector<AutoFix>{}});
  return true;
}

void check_build(Context& context, const std::string& kernel, const host::ModuleSource& source) {
  const std::string record = "/var/lib/dkms/" + source.name + "/" + source.version;
  const std::string log_file = record + "/build/make.log";
  std::string log = context.probe.start(log_file, size_t{16} << 20U);
  // The log's first line names the kernel that it was for.
  log = contains(log.substr(0, log.find('\n')), kernel) ? log : "";
  if (check_headers(context, kernel) || check_compiler(context, kernel, log)) {
    return;
  }
  const std::string lack = fmt::format("DKMS has {} {}, and no module of it for kernel {}",
                                       source.name, source.version, kernel);
  for (const auto& line : split_lines(log)) {
    if (contains(line, "error:") || contains(line, "ERROR:") || contains(line, "] Error ")) {
      context.found({"dkms-build-failed", {lack, fmt::format("{}: {}", log_file, trim(line))}});
      return;
    }
  }
  if (context.probe.has(record)) {
    context.found({"dkms-build-failed",
                   {lack},
                   fmt::format("Run `sudo dkms autoinstall -k {}`. If it fails, {} says why; then "
                               "take a newer driver or the previous kernel.",
                               kernel, log_file),
                   building(context),
                   "DKMS has not built the driver's module for this kernel."});
  }
}

void check_missing_module(Context& context, const std::string& kernel) {
  const size_t before = context.result.diagnosis.findings.size();
  const auto source = host::module_source(context.files, "nvidia");
  if (source) {
    check_build(context, kernel, *source);
  }
  if (context.result.diagnosis.findings.size() > before) {
    return;
  }
  Fault fault{"driver-not-loaded", {fmt::format("kernel {} has no module nvidia", kernel)}};
  for (const auto& link : host::module_files(context.files, kernel, "nvidia").dangling) {
    fault.evidence.push_back(link.str() + " leads nowhere");
  }
  fault.fix = source ? fmt::format("Build it with `sudo dkms install -m {} -v {} -k {}`.",
                                   source->name, source->version, kernel)
                     : fmt::format(
                           "Install the driver's module package for kernel {}, or its "
                           "DKMS package, which builds one for every kernel.",
                           kernel);
  fault.auto_fixes = source ? building(context) : std::vector<AutoFix>{};
  if (!context.running || !context.facts.driver.empty()) {
    fault.cause = "The kernel that boots next has no NVIDIA module, so the driver will not load.";
  }
  context.found(fault);
}

bool check_nouveau(Context& context) {
  Strings evidence;
  for (const auto& gpu : context.facts.gpus) {
    const std::string driver = "/sys/bus/pci/devices/" + gpu.address + "/driver";
    // nova_core's driver is named NovaCore.
    const std::string name = context.probe.link_name(driver);
    if (name == "nouveau" || name == "NovaCore") {
      evidence.push_back(fmt::format("{} drives the card at {}", name, gpu.address));
    }
  }
  for (const auto& rival : evidence.empty() ? host::rival_modules() : Strings{}) {
    if (context.is_loaded(rival)) {
      evidence.push_back(rival + " is loaded");
    }
  }
  if (evidence.empty()) {
    return false;
  }
  Fault fault{"nouveau-in-use", evidence};
  // With no other driver installed, blacklisting nouveau would only leave the screen dark.
  if (context.facts.driver_on_disk.empty()) {
    fault.evidence.emplace_back("NVIDIA's driver is not installed");
    fault.fix =
        "Apply a recipe with `driver` in its stack: it blacklists nouveau, installs NVIDIA's "
        "driver and asks for one reboot.";
  } else {
    fault.auto_fixes = {{"blacklist-nouveau"}, {"reboot"}};
  }
  context.found(fault);
  return true;
}

bool check_secure_boot(Context& context) {
  // The boot loader, shim, can be told to check no signatures.
  const bool is_lax = context.probe.text("/sys/firmware/efi/mok-variables/MokSBStateRT") == "\1";
  if (!context.facts.secure_boot || is_lax || !host::module_source(context.files, "nvidia")) {
    return false;
  }
  const std::string key = dkms_key(context.catalog.completed(context.facts), context.files).str();
  const std::string certificate = context.probe.start(key, SIZE_MAX);
  if (is_enrolled(context.probe, certificate)) {
    return false;
  }
  if (certificate.empty() && context.probe.has(key)) {
    context.note("Secure Boot is on, and only root can see whether DKMS's key is enrolled.");
    return false;
  }
  Fault fault{"secure-boot-key-rejected", {"Secure Boot is on, and nvidia is not loaded"}};
  if (certificate.empty()) {
    fault.evidence.push_back("DKMS has no key at " + key);
  } else {
    fault.evidence.push_back(key + " is not among the enrolled keys");
    fault.fix = fmt::format(
        "Run `sudo mokutil --import {}`, reboot, and choose Enroll MOK at the console.", key);
    fault.auto_fixes = {{"enroll-key"}, {"reboot"}};
  }
  context.found(fault);
  return true;
}

Strings lines_that_block(const Context& context) {
  Strings places;
  for (const std::string folder : {"/etc/modprobe.d/", "/lib/modprobe.d/"}) {
    for (const auto& name : context.probe.list(folder)) {
      for (const auto& line : split_lines(context.probe.text(folder + name))) {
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

void check_unloaded_module(Context& context, const std::string& next) {
  const Facts& facts = context.facts;
  Fault fault{"driver-not-loaded", {"there is an NVIDIA card, and nvidia is not loaded"}};
  if (!has_module(context, facts.kernel)) {
    fault.evidence.push_back(
        fmt::format("the module is built for kernel {}, and {} is running", next, facts.kernel));
    fault.fix = "Reboot into kernel " + next + ".";
    fault.auto_fixes = {{"reboot"}};
  } else if (const Strings blocks = lines_that_block(context); !blocks.empty()) {
    append(fault.evidence, blocks);
    fault.fix = "Remove that setting (on a laptop, `sudo prime-select on-demand`), and reboot.";
  } else {
    fault.fix = "Run `sudo modprobe nvidia`. If that fails, `dmesg` says why.";
    fault.auto_fixes = {{"load-module"}};
  }
  context.found(fault);
}

}  // namespace

void check_kernel_module(Context& context) {
  const Facts& facts = context.facts;
  if (!context.owns_kernel() || (context.running && !context.has_card)) {
    return;
  }
  const std::string& next = facts.boot_kernel.empty() ? facts.kernel : facts.boot_kernel;
  const bool is_loaded =
      !facts.driver.empty() || context.is_loaded("nvidia") || context.cuda_starts;
  const bool is_installed = !facts.driver_on_disk.empty() || has_module(context, next) ||
                            has_module(context, facts.kernel);
  const bool is_due = context.running && !is_loaded;
  const bool is_displaced = is_due && check_nouveau(context);
  if (is_installed && !next.empty() && !has_module(context, next) &&
      (!is_loaded || next != facts.kernel)) {
    check_missing_module(context, next);
  } else if (is_due && is_installed) {
    if (!check_secure_boot(context) && !is_displaced) {
      check_unloaded_module(context, next);
    }
  } else if (is_due && !is_displaced) {
    context.found({"driver-not-loaded",
                   {"there is an NVIDIA card, and no driver is installed"},
                   "Apply a recipe with `driver` in its stack; `provision list` shows some.",
                   {},
                   "NVIDIA's driver is not installed."});
  }
}

}  // namespace provision::doctor
