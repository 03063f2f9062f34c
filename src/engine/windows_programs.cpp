#include "engine/windows_programs.hpp"

#include <fmt/core.h>

#include "util/version_range.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

// Vendors write anything after the numbers: "11.2.2 (x64)", "25.3.0-3".
bool is_in_range(const std::string& version, const std::string& range) {
  const std::string numbers = version.substr(0, version.find_first_not_of("0123456789."));
  const VersionRange wanted = VersionRange::parse(Scheme::dotted, range.empty() ? "*" : range);
  try {
    return wanted.is_any() ||
           wanted.contains(Version::parse(Scheme::dotted,
                                          numbers.substr(0, numbers.find_last_not_of('.') + 1)));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<InstalledProgram> installed_programs(const host::RegistryView& registry,
                                                 const std::string& glob) {
  const std::string below = R"(Microsoft\Windows\CurrentVersion\Uninstall)";
  std::vector<InstalledProgram> programs;
  for (const auto& list : {host::RegistryKey{Hive::machine, "Software\\" + below},
                           host::RegistryKey{Hive::machine, "Software\\WOW6432Node\\" + below},
                           host::RegistryKey{Hive::user, "Software\\" + below}}) {
    for (const auto& entry : registry.subkeys(list)) {
      const host::RegistryKey key{list.hive, list.path + "\\" + entry};
      const auto name = registry.try_read(key, "DisplayName");
      if (name && matches_glob(fold_case(glob), fold_case(name->text))) {
        programs.push_back(
            {name->text, registry.try_read(key, "DisplayVersion").value_or(RegistryValue{}).text});
      }
    }
  }
  return programs;
}

std::string missing_program(const WantedProgram& wanted, const host::RegistryView& registry) {
  const auto programs = installed_programs(registry, wanted.name);
  if (programs.empty()) {
    return fmt::format("no installed program is called '{}'", wanted.name);
  }
  if (std::ranges::any_of(
          programs, [&](const auto& each) { return is_in_range(each.version, wanted.version); })) {
    return {};
  }
  return fmt::format("{} has the version '{}', which is not {}", programs.front().name,
                     programs.front().version, wanted.version);
}

}  // namespace provision
