#include "host/facts.hpp"

#include "host/windows/settings.hpp"
// These must come after windows.h.
#include <fmt/core.h>
#include <winternl.h>

#include "host/kernels.hpp"
#include "host/probe.hpp"
#include "host/system.hpp"
#include "host/user_environment.hpp"
#include "host/windows/cards.hpp"

namespace provision::host {
namespace {

constexpr DWORD k_first_build_of_11 = 22000;

std::string software_key(const std::string& name) {
  return R"(SOFTWARE\Microsoft\Windows\CurrentVersion\)" + name;
}

std::string control_key(const std::string& name) {
  return R"(SYSTEM\CurrentControlSet\Control\)" + name;
}

// Windows 11 calls itself 10, in its version and in the registry. Only its build tells.
void read_version(Facts& facts) {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  GetVersionExW(&version);
  facts.kernel = fmt::format("{}.{}.{}", version.dwMajorVersion, version.dwMinorVersion,
                             version.dwBuildNumber);
  facts.release =
      version.dwBuildNumber >= k_first_build_of_11 ? "11" : std::to_string(version.dwMajorVersion);
  const std::string key = R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)";
  const std::string name = machine_text(key, "ProductName");
  facts.codename = machine_text(key, "DisplayVersion");
  facts.description =
      replace_all(name.empty() ? "Windows 10" : name, "Windows 10", "Windows " + facts.release);
}

// Windows counts its boots. Failing that, the time of the boot serves, less what setting the clock
// has added to it.
std::string boot_id() {
  if (const auto count = machine_number(
          control_key(R"(Session Manager\Memory Management\PrefetchParameters)"), "BootId")) {
    return std::to_string(*count);
  }
  struct {
    int64_t boot_time, current_time, zone_bias, zone, boot_time_bias, sleep_time_bias;
  } times{};
  NtQuerySystemInformation(SystemTimeOfDayInformation, &times, sizeof times, nullptr);
  return std::to_string(times.boot_time - times.boot_time_bias);
}

// Files that wait to be renamed do not count: every browser's update leaves some.
bool system_awaits_reboot() {
  return has_machine_key(software_key(R"(Component Based Servicing\RebootPending)")) ||
         has_machine_key(software_key(R"(WindowsUpdate\Auto Update\RebootRequired)"));
}

bool has_battery() {
  constexpr BYTE k_none_or_unknown = 128;
  SYSTEM_POWER_STATUS power{};
  return GetSystemPowerStatus(&power) != 0 && (power.BatteryFlag & k_none_or_unknown) == 0;
}

void read_cards(Facts& facts) {
  for (const Card& card : find_cards()) {
    if (!card.is_nvidia) {
      facts.laptop = has_battery();
      continue;
    }
    facts.gpus.push_back(card.gpu);
    facts.reboot_pending = facts.reboot_pending || card.awaits_reboot;
    if (!card.driver.empty()) {
      facts.driver_on_disk = card.driver;
      facts.driver = card.awaits_reboot ? facts.driver : card.driver;
    }
  }
  facts.has_driver = !facts.driver.empty();
}

// The installer names a toolkit's folder in a variable, wherever it was told to put it.
Strings find_toolkits(const Probe& probe) {
  const std::string usual = environment_variable("ProgramFiles").value_or(R"(C:\Program Files)") +
                            R"(\NVIDIA GPU Computing Toolkit\CUDA\)";
  std::map<std::string, std::string> folders;
  for (const auto& name : probe.list(usual)) {
    folders[name] = usual + name;
  }
  constexpr std::string_view k_prefix = "CUDA_PATH_V";
  for (const auto& [name, value] : terminal_environment({}, std::nullopt).variables) {
    if (name.starts_with(k_prefix)) {
      folders.emplace("v" + replace_all(name.substr(k_prefix.size()), "_", "."), value);
    }
  }
  Strings versions;
  for (const auto& [name, folder] : folders) {
    if (matches_glob("v*.*", name) &&
        (probe.has(folder + "/bin/nvcc.exe") || probe.has(folder + "/version.txt") ||
         probe.has(folder + "/version.json"))) {
      versions.push_back(name.substr(1));
    }
  }
  std::ranges::sort(versions, is_older);
  return versions;
}

}  // namespace

Facts gather_facts(const FileView& files, bool /*image*/, bool /*for_container*/) {
  Facts facts{.family = "windows", .os = "windows", .arch = machine_architecture()};
  read_version(facts);
  facts.boot_id = boot_id();
  facts.reboot_pending = system_awaits_reboot();
  facts.secure_boot =
      machine_number(control_key(R"(SecureBoot\State)"), "UEFISecureBootEnabled") == 1U;
  read_cards(facts);
  facts.toolkits = find_toolkits(Probe(files));
  return facts;
}

}  // namespace provision::host
