#include "host/kernels.hpp"
#include "host/pci_bus.hpp"
#include "host/probe.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/sources.hpp"
#include "stack/installed.hpp"
#include "util/ini.hpp"
#include "util/redact.hpp"

namespace provision::stack {
namespace {

constexpr const char* k_nvidias_pin = "/etc/apt/preferences.d/nvidia-cuda.pref";

constexpr std::string_view k_nvidias_label = "NVIDIA CUDA";

// A machine with no kernel of its own, or a Kubernetes node, gets its driver from outside.
bool is_driver_incomplete(const Facts& facts, const host::FileView& files) {
  if (facts.driver_origin == "runfile" || facts.boot_kernel.empty() ||
      facts.installed_driver().empty() || host::Probe(files).has("/run/nvidia/driver/usr")) {
    return false;
  }
  return facts.driver_on_disk.empty() || host::driver_library_version(files, facts.arch).empty();
}

// Returns dpkg's paragraph on the package that has libcuda.
std::string driver_library_paragraph(const host::FileView& files) {
  const std::string status = files.read(k_dpkg_status).value_or("");
  for (const std::string_view paragraph : paragraphs_of(status)) {
    const std::string_view name = control_field(paragraph, "Package");
    if ((name.starts_with("libnvidia-compute") || name.starts_with("libcuda1")) &&
        control_field(paragraph, "Status").ends_with(" installed")) {
      return std::string(paragraph);
    }
  }
  return {};
}

bool is_in_nvidias_index(const std::string& installed, const host::Probe& probe) {
  const std::string folder = "/var/lib/apt/lists/";
  for (const auto& name : probe.list(folder)) {
    const std::string stem = folder + name.substr(0, name.rfind('_') + 1);
    if (!name.ends_with("Release") ||
        control_field(probe.text(folder + name), "Label") != k_nvidias_label) {
      continue;
    }
    const std::string index = probe.start(stem + "Packages", SIZE_MAX);
    if (std::ranges::any_of(paragraphs_of(index), [&](std::string_view offer) {
          return control_field(offer, "Package") == control_field(installed, "Package") &&
                 control_field(offer, "Version") == control_field(installed, "Version");
        })) {
      return true;
    }
  }
  return false;
}

// This is what an earlier run's pin does to NVIDIA's builds of the driver.
enum class Pin { none, prefers, excludes };

// The last record is the repository's own, and those before it are its exceptions.
Pin read_pin(const host::Probe& probe) {
  constexpr uint64_t k_usual_priority = 500;
  const std::string text = probe.text(k_nvidias_pin);
  std::string priority;
  for (const std::string_view record : paragraphs_of(text)) {
    priority = control_field(record, "Pin-Priority");
  }
  if (priority.starts_with('-')) {
    return Pin::excludes;
  }
  return parse_number(priority).value_or(0) > k_usual_priority ? Pin::prefers : Pin::none;
}

// dpkg does not record where a package came from, so this goes by the best sign that there is.
bool has_nvidias_build(const Facts& facts, const host::FileView& files, Pin pin) {
  const host::Probe probe(files);
  const std::string installed = driver_library_paragraph(files);
  if (installed.empty()) {
    return false;
  }
  const std::string_view maintainer = control_field(installed, "Maintainer");
  const std::string_view version = control_field(installed, "Version");
  if (contains(maintainer, "@nvidia.com") || is_in_nvidias_index(installed, probe)) {
    return true;
  }
  // Debian and Ubuntu put their own release in the version of an update.
  if (contains(version, "deb" + facts.release + "u") ||
      (contains(facts.release, ".") && contains(version, "." + facts.release))) {
    return false;
  }
  // Otherwise things stay as they are: a repository that is listed and not pinned out stays so.
  return std::ranges::any_of(read_sources(files),
                             [](const AptSource& source) {
                               return contains(source.url, "/compute/cuda/repos/");
                             }) &&
         pin != Pin::excludes;
}

void read_dpkg(SystemState& state, const host::FileView& files) {
  const DpkgDatabase database(files);
  for (const auto* package : database.matching("linux-*")) {
    if (package->unpacked) {
      state.kernel_packages[package->name] = {package->version, package->needs};
    }
  }
  state.has_fabric_manager =
      std::ranges::any_of(database.matching("nvidia-fabricmanager*"), &InstalledPackage::unpacked);
  state.has_branchless_driver =
      std::ranges::any_of(database.matching("libnvidia-compute"), &InstalledPackage::unpacked);
}

// apt names a list after its address, without the scheme and the login.
bool has_nvidias_label(const AptSource& source, const host::Probe& probe) {
  const std::string url = without_trailing_slashes(without_login(source.url));
  const std::string address = url.substr(url.find(':') + 1);
  const std::string stem = replace_all(
      replace_all(address.starts_with("//") ? address.substr(2) : address, "_", "%5f"), "/", "_");
  const std::string suite =
      source.suite.ends_with('/') ? source.suite : "dists/" + source.suite + "/";
  const std::string start =
      "/var/lib/apt/lists/" + stem + "_" + (suite == "/" ? "" : replace_all(suite, "/", "_"));
  constexpr size_t k_head = 1024;
  return std::ranges::any_of(Strings{"InRelease", "Release"}, [&](const std::string& name) {
    return contains(probe.start(start + name, k_head), "Label: " + std::string(k_nvidias_label));
  });
}

std::vector<SystemState::Source> apt_addresses(const host::FileView& files) {
  std::vector<SystemState::Source> sources;
  for (const auto& source : read_sources(files)) {
    if (source.binary) {
      sources.push_back({source.file, source.url, source.file.name() == "nvidia-cuda.list",
                         has_nvidias_label(source, host::Probe(files))});
    }
  }
  return sources;
}

std::vector<SystemState::Source> dnf_addresses(const Facts& facts, const host::FileView& files) {
  const host::Probe probe(files);
  const Path folder("/etc/yum.repos.d");
  std::vector<SystemState::Source> sources;
  for (const auto& name : probe.list(folder.str())) {
    const Ini file(name.ends_with(".repo") ? probe.text((folder / name).str()) : "");
    for (const auto& section : file.sections) {
      for (const auto& url : section.flag("enabled", true) ? section.list("baseurl") : Strings{}) {
        const std::string major = facts.release.substr(0, facts.release.find('.'));
        sources.push_back(
            {folder / name,
             replace_all(replace_all(url, "$basearch", facts.arch), "$releasever", major),
             name == "nvidia-cuda.repo"});
      }
    }
  }
  return sources;
}

void read_switches(SystemState& state, const host::Probe& probe) {
  state.has_nvswitch = host::uses_nvswitch(probe);
  state.has_switch_bridge =
      state.has_nvswitch &&
      std::ranges::any_of(probe.list("/sys/class/infiniband"), [&](const std::string& name) {
        return host::manages_nvswitch(probe, name);
      });
}

}  // namespace

SystemState read_system(const Request& request, const Catalog& catalog, const Machine& machine) {
  const Facts& facts = machine.facts;
  SystemState state;
  if (!request.stack.is_set() || machine.is_preview || machine.solves_for || facts.is_windows()) {
    return state;
  }
  const host::FileView& files = machine.files(machine.self);
  state.sources = [&facts, &files] {
    std::vector<SystemState::Source> sources;
    // The package manager itself reports a list that cannot be read.
    best_effort([&] {
      sources = facts.is_debian_like() ? apt_addresses(files) : dnf_addresses(facts, files);
    });
    return sources;
  };
  if (facts.borrows_driver()) {
    return state;
  }
  const host::Probe probe(files);
  if (!facts.image && !facts.gpus.empty()) {
    read_switches(state, probe);
  }
  if (!facts.boot_kernel.empty()) {
    state.has_headers = probe.has("/lib/modules/" + facts.boot_kernel + "/build");
    state.has_module = host::module_files(files, facts.boot_kernel, "nvidia").usable();
  }
  state.has_dkms_source = host::module_source(files, "nvidia").has_value();
  state.is_driver_incomplete = is_driver_incomplete(facts, files);
  state.has_rival =
      !facts.image && std::ranges::any_of(host::rival_modules(), [&](const std::string& module) {
        return probe.has(host::sys_folder(module).str());
      });
  if (facts.is_debian_like()) {
    read_dpkg(state, files);
    const Pin pin = read_pin(probe);
    state.prefers_nvidia = pin == Pin::prefers;
    state.has_nvidias_build = [base = catalog.base_of(facts), &files, pin] {
      return has_nvidias_build(base, files, pin);
    };
  } else {
    state.has_fabric_manager = probe.has("/usr/bin/nv-fabricmanager");
  }
  return state;
}

}  // namespace provision::stack
