#include "engine/windows_variables.hpp"

#include <fmt/core.h>

#include "host/system.hpp"
#include "util/version_range.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

std::optional<std::string> usual_value(const std::string& name, const Machine& machine) {
  const Path& home = machine.target_user().home;
  const std::map<std::string, std::string> usual{
      {"SYSTEMDRIVE", "C:"},
      {"SYSTEMROOT", R"(C:\Windows)"},
      {"WINDIR", R"(C:\Windows)"},
      {"PROGRAMFILES", R"(C:\Program Files)"},
      {"PROGRAMFILES(X86)", R"(C:\Program Files (x86))"},
      {"PROGRAMDATA", R"(C:\ProgramData)"},
      {"PUBLIC", R"(C:\Users\Public)"},
      {"USERNAME", machine.target_user().name},
      {"USERPROFILE", home.str()},
      {"APPDATA", (home / "AppData/Roaming").str()},
      {"LOCALAPPDATA", (home / "AppData/Local").str()},
      {"TEMP", (home / "AppData/Local/Temp").str()},
  };
  const auto found = usual.find(fold_case(name));
  return found == usual.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> inherited(const std::string& name, const Machine& machine) {
  auto own = machine.is_preview ? std::nullopt : host::environment_variable(name);
  return own ? own : usual_value(name, machine);
}

}  // namespace

const std::optional<RegistryValue>* WindowsVariables::projected(Hive hive,
                                                                const std::string& name) const {
  if (m_projection == nullptr) {
    return nullptr;
  }
  const auto found = m_projection->variables.find(variable_key(hive, name));
  return found == m_projection->variables.end() ? nullptr : &found->second;
}

std::optional<RegistryValue> WindowsVariables::stored(Hive hive, const std::string& name) const {
  const auto* planned = projected(hive, name);
  return planned != nullptr ? *planned
                            : m_machine.registry().read(host::environment_key(hive), name);
}

std::optional<std::string> WindowsVariables::merged(const std::string& name, Strings open) const {
  open.push_back(fold_case(name));
  std::optional<std::string> result;
  for (const Hive hive : {Hive::machine, Hive::user}) {
    const auto* planned = projected(hive, name);
    const auto value = planned != nullptr
                           ? *planned
                           : m_machine.registry().try_read(host::environment_key(hive), name);
    // The machine's USERNAME is SYSTEM, which signing in replaces.
    if (!value || open.back() == "USERNAME") {
      continue;
    }
    const std::string text =
        value->expands ? expand_references(value->text, lookup(open)) : value->text;
    const std::string start = is_path_variable(name) ? result.value_or("") : "";
    result = start + (start.empty() || start.ends_with(';') ? "" : ";") + text;
  }
  return result;
}

std::optional<std::string> WindowsVariables::in_new_terminal(const std::string& name) const {
  return merged(name, {});
}

std::map<std::string, std::string> WindowsVariables::all() const {
  std::map<std::string, std::string> values;
  for (const Hive hive : {Hive::machine, Hive::user}) {
    for (const auto& name : m_machine.registry().value_names(host::environment_key(hive))) {
      if (const auto value = name.empty() ? std::nullopt : in_new_terminal(name)) {
        values[fold_case(name)] = *value;
      }
    }
  }
  return values;
}

VariableLookup WindowsVariables::lookup(const Strings& open) const {
  return [this, open](const std::string& name) -> std::optional<std::string> {
    if (includes(open, fold_case(name))) {
      return std::nullopt;
    }
    auto value = merged(name, open);
    return value ? value : inherited(name, m_machine);
  };
}

VariableLookup WindowsVariables::lookup() const {
  return lookup({});
}

bool is_path_variable(std::string_view name) {
  return fold_case(name) == "PATH";
}

std::string variable_key(Hive hive, std::string_view name) {
  return EditVariable{hive, fold_case(name)}.title();
}

Path windows_folder(const Machine& machine, const std::string& variable) {
  return Path(inherited(variable, machine).value_or(""));
}

size_t length_of(const EditVariable& edit, const WindowsVariables& variables) {
  return std::max(
      windows_length(variables.stored(edit.hive, edit.name).value_or(RegistryValue{}).text),
      windows_length(variables.in_new_terminal(edit.name).value_or("")));
}

EditVariable worked_out(EditVariable edit, const Machine& machine, Projection& projection) {
  // Microsoft's "Environment Variables" gives 32,767 characters, and that counts the closing NUL.
  constexpr size_t k_longest_value = 32766;
  const WindowsVariables variables(machine, &projection);
  const size_t old_length = length_of(edit, variables);
  edit.before = variables.stored(edit.hive, edit.name);
  edit.after = edit.applied_to(edit.before, variables.lookup());
  projection.variables[variable_key(edit.hive, edit.name)] = edit.after;
  if (const size_t length = length_of(edit, variables);
      length > std::max(k_longest_value, old_length)) {
    throw Error(fmt::format("{} would come to {} characters, and Windows's limit is {}",
                            edit.title(), length, k_longest_value),
                "it was left as it is; take out what is no longer needed. The machine's Path and "
                "the user's count together, with their %VARIABLES% expanded");
  }
  return edit;
}

std::string effect_name(const EditVariable& edit) {
  return fmt::format("{} {}", name_of(edit.hive), edit.name);
}

Strings edited_folders(const EditVariable& edit) {
  const PathListEdit list = edit.list.value_or(PathListEdit{});
  Strings folders = list.prepend;
  append(folders, list.append);
  append(folders, list.remove);
  return folders;
}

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
