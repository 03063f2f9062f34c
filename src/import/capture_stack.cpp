// This file describes the system's part of the stack. Each way to write a part is tried against the
// machine, since only the planner knows which packages and settings a key stands for.

#include <fmt/core.h>

#include "import/capture.hpp"
#include "import/site_files.hpp"
#include "stack/cards.hpp"
#include "stack/installed.hpp"
#include "stack/releases.hpp"

namespace provision::draft {
namespace {

// Returns `keys` with and without each of the others.
std::vector<Strings> with_or_without(const Strings& keys, const Strings& optional_keys) {
  std::vector<Strings> all{keys};
  for (const auto& key : optional_keys) {
    for (Strings each : std::vector(all)) {
      each.push_back(key);
      all.push_back(each);
    }
  }
  return all;
}

Items ways_of(const std::string& component, const Strings& keys, const Strings& optional_keys,
              const std::string& comment = "") {
  Items ways;
  for (const auto& each : with_or_without(keys, optional_keys)) {
    ways.push_back(
        {component + ": " + (each.empty() ? "true" : "{" + join(each, ", ") + "}"), comment});
  }
  return ways;
}

class StackCapture {
 public:
  StackCapture(Draft& draft, const SiteFiles& site, const Checker& check)
      : m_draft(draft), m_site(site), m_check(check), m_facts(site.machine.facts) {}

  void add_all() {
    const bool has_fabric = m_site.has_part("fabric_manager") || m_site.has_part("imex");
    // A managed driver brings Fabric Manager by default, and that is judged on its own.
    if (has_fabric) {
      m_draft.stack.push_back({"fabric_manager: false"});
    }
    add_driver();
    if (has_fabric) {
      m_draft.stack.erase(m_draft.stack.begin());
      add_fabric_manager();
    }
    add_toolkits();
    add_libraries();
    if (m_site.has_part("dcgm") && !add_closest(ways_of("dcgm", {}, {"hold: false"}))) {
      leave_out("DCGM", "dcgm: true");
    }
    if (m_site.has_part("container_toolkit")) {
      add_container_toolkit();
    }
  }

 private:
  // Adds the way that leaves `check` the least to report, unless that one would install something.
  bool add_closest(const Items& ways) {
    const std::vector<Drift> before = m_check(m_draft).drifts;
    std::optional<Item> closest;
    size_t fewest = SIZE_MAX;
    bool installs = false;
    for (auto way = ways.begin(); way != ways.end() && fewest > 0; ++way) {
      Draft trial = m_draft;
      trial.stack.push_back(*way);
      std::vector<Drift> drifts = m_check(trial).drifts;
      size_t count = 0;
      for (const auto& drift : drifts) {
        count += drift.findings.size();
      }
      std::erase_if(drifts, [&](const Drift& drift) { return includes(before, drift); });
      if (count < fewest && std::ranges::none_of(drifts, &Drift::is_error)) {
        fewest = count;
        closest = *way;
        installs = std::ranges::any_of(drifts, &Drift::installs);
      }
    }
    if (closest && !installs) {
      m_draft.stack.push_back(*closest);
    }
    return closest && !installs;
  }

  void leave_out(const std::string& what, const std::string& line) {
    m_draft.notes.push_back(
        fmt::format("{} is left out, as it is not installed the way provision does it; for a copy "
                    "that needs it, add `{}` under `stack`",
                    what, line));
  }

  [[nodiscard]] Strings driver_settings() const {
    Strings keys;
    if (m_facts.is_windows() || m_facts.borrows_driver()) {
      return keys;
    }
    if (m_site.has_part("persistence")) {
      keys.emplace_back("persistence: true");
    }
    Strings modules = m_site.settings_in("/etc/modules");
    for (const auto& file : m_site.all_files("/etc/modules-load.d/*.conf")) {
      append(modules, m_site.settings_in(file));
    }
    if (includes(modules, "nvidia-peermem") || includes(modules, "nvidia_peermem") ||
        (!m_facts.image && m_site.probe.has("/sys/module/nvidia_peermem"))) {
      keys.emplace_back("peermem: true");
    }
    return keys;
  }

  bool add_packaged_driver(const Strings& settings, const std::string& here) {
    if (m_facts.driver_origin != "package") {
      return false;
    }
    Strings keys{"version: " + stack::first_numbers(m_facts.installed_driver(), 1)};
    if (const std::string module = stack::installed_module(m_facts); !module.empty()) {
      keys.push_back("module: " + module);
      append(keys, m_site.has_part("display") ? Strings{} : Strings{"headless: true"});
    }
    append(keys, settings);
    return add_closest(ways_of("driver", keys, {"hold: false"}, here));
  }

  void add_driver() {
    const std::string& version = m_facts.installed_driver();
    if (version.empty() && !m_facts.has_driver) {
      return;
    }
    const std::string here = version.empty() ? "" : "here " + version;
    const std::string start = here.empty() ? "" : here + "; ";
    const Strings settings = driver_settings();
    if (add_packaged_driver(settings, here)) {
      return;
    }
    if (!settings.empty()) {
      leave_out("the driver's setup", "driver: {" + join(settings, ", ") + "}");
    }
    if ((settings.empty() || !add_packaged_driver({}, here)) &&
        !add_closest(
            {{"gpu: true", start + "a copy keeps its driver if that serves, or gets one"}}) &&
        !add_closest({{"driver: {from: host}", start + "a copy must bring its own"}})) {
      m_draft.notes.push_back(fmt::format(
          "driver {} is left out: it does not suit the rest, and `provision doctor` says why",
          version));
    }
  }

  void add_fabric_manager() {
    Strings keys;
    for (const std::string part : {"nvlsm", "imex"}) {
      append(keys, m_site.has_part(part) ? Strings{part + ": true"} : Strings{});
    }
    if (!add_closest(ways_of("fabric_manager", keys, {"hold: false"}))) {
      leave_out("Fabric Manager", ways_of("fabric_manager", keys, {}).front().text);
    }
  }

  bool add_system_part(const std::string& component, const Strings& keys) {
    const Strings paths = component == "cuda" ? Strings{"paths: none"} : Strings{};
    return std::ranges::any_of(Strings{"system", "tarball"}, [&](const std::string& from) {
      Strings all = keys;
      all.insert(all.begin() + 1, "from: " + from);
      Strings optional_keys = from == "system" ? Strings{"hold: false"} : Strings{};
      append(optional_keys, paths);
      return add_closest(ways_of(component, all, optional_keys));
    });
  }

  void add_library(const std::string& component, const std::string& version) {
    if (!add_system_part(component, {"version: " + version})) {
      leave_out(fmt::format("the system's {} {}", component, version),
                fmt::format("{}: {{version: {}, from: system}}", component, version));
    }
  }

  // The stack's own toolkit is the one that /usr/local/cuda leads to, or else the newest.
  void add_toolkits() {
    Strings series;
    for (const auto& toolkit : m_facts.toolkits) {
      add_once(series, stack::first_numbers(toolkit, 2));
    }
    if (series.empty()) {
      return;
    }
    const std::string linked = replace_all(m_site.probe.real_name("/usr/local/cuda"), "cuda-", "");
    const std::string own = includes(series, linked) ? linked : series.back();
    std::erase(series, own);
    const std::string also = "also: [" + join(series, ", ") + "]";
    if (!series.empty() && add_system_part("cuda", {"version: " + own, also})) {
      return;
    }
    add_library("cuda", own);
    if (!series.empty()) {
      leave_out("cuda " + join(series, ", "), "cuda: {" + also + "}");
    }
  }

  [[nodiscard]] std::string nccl_version() const {
    constexpr std::string_view k_stem = "/usr/lib64/libnccl.so.";
    const InstalledPackage* package =
        m_site.dpkg ? m_site.dpkg->find(m_site.catalog.package("nccl-deb")) : nullptr;
    if (package != nullptr && package->installed) {
      return stack::leading_version(package->version);
    }
    const Strings files =
        m_facts.is_windows() ? Strings{} : m_site.all_files(std::string(k_stem) + "*.*.*");
    return files.empty() ? "" : stack::leading_version(files.back().substr(k_stem.size()));
  }

  void add_libraries() {
    Strings seen;
    for (const auto& library : stack::read_system_libraries(m_site.machine)) {
      if (!includes(seen, library.component)) {
        seen.push_back(library.component);
        add_library(library.component, stack::first_numbers(library.version, 3));
      }
    }
    const std::string nccl = nccl_version();
    if (!nccl.empty() && !add_closest(ways_of("nccl", {"version: " + nccl}, {"hold: false"}))) {
      leave_out("NCCL " + nccl, "nccl: " + nccl);
    }
  }

  void add_container_toolkit() {
    Strings engines;
    for (const std::string engine : {"docker", "podman"}) {
      append(engines, m_site.has_part(engine) ? Strings{engine} : Strings{});
    }
    // Docker brings containerd, so only its settings show that the site uses it for cards.
    const std::string containerd = join(m_site.settings_in("/etc/containerd/config.toml"), "\n");
    if (contains(containerd, "nvidia") || contains(containerd, "enable_cdi = true")) {
      engines.emplace_back("containerd");
    }
    const std::string name = "container_toolkit";
    const std::string key = "engines: [" + join(engines, ", ") + "]";
    if (!engines.empty() && add_closest(ways_of(name, {key}, {"hold: false"}))) {
      m_draft.notes.push_back("the engines themselves are left out; a copy needs a `package` for " +
                              join(engines, ", "));
    } else if (!add_closest(ways_of(name, {}, {"hold: false"}))) {
      leave_out("the container toolkit", name + (engines.empty() ? ": true" : ": {" + key + "}"));
    } else if (!engines.empty()) {
      leave_out("the setup of " + join(engines, ", "), name + ": {" + key + "}");
    }
  }

  Draft& m_draft;
  const SiteFiles& m_site;
  const Checker& m_check;
  const Facts& m_facts;
};

}  // namespace

void capture_stack(Draft& draft, const SiteFiles& site, const Checker& check) {
  StackCapture(draft, site, check).add_all();
}

}  // namespace provision::draft
