#include "packages/conda/windows_finder.hpp"

#include <fmt/core.h>

#include "engine/windows_variables.hpp"
#include "host/system.hpp"
#include "packages/conda/micromamba.hpp"

namespace provision {
namespace {

class WindowsFinder {
 public:
  explicit WindowsFinder(const Machine& machine)
      : m_machine(machine), m_home(machine.target_user().home), m_variables(machine) {}

  [[nodiscard]] bool is_file(const Path& path) const {
    try {
      return m_machine.files(m_machine.self).follow(path).type == FileType::regular;
    } catch (const Error&) {
      return false;  // Path may name a folder that this user cannot enter.
    }
  }

  [[nodiscard]] std::optional<CondaTool> find() const {
    for (const auto& folder : candidates()) {
      // Scripts and condabin lie in the root, and mamba.exe in Library\bin.
      for (const auto& root : {folder, folder.parent(), folder.parent().parent()}) {
        if (is_file(root / "Scripts/conda.exe") && is_file(root / "condabin/conda.bat")) {
          return CondaTool{root / "Scripts/conda.exe", root};
        }
      }
      for (const char* name : {"mamba.exe", "micromamba.exe"}) {
        if (is_file(folder / name)) {
          return CondaTool{folder / name, mamba_root(), true};
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Path mamba_root() const {
    if (const auto roots = paths_in("MAMBA_ROOT_PREFIX"); !roots.empty()) {
      return roots.front();
    }
    const host::FileView& files = m_machine.files(m_machine.self);
    const Path newer_default = windows_folder(m_machine, "APPDATA") / "mamba";
    const bool in_use = !files.inspect(m_home / "micromamba").exists() &&
                        files.inspect(newer_default / "envs").exists();
    return in_use ? newer_default : m_home / "micromamba";
  }

 private:
  // Returns the paths in this terminal's value, and then those in a new terminal's.
  [[nodiscard]] std::vector<Path> paths_in(const std::string& variable) const {
    const auto own = m_machine.is_preview ? std::nullopt : host::environment_variable(variable);
    std::vector<Path> paths;
    for (const auto& value : {own, m_variables.in_new_terminal(variable)}) {
      append(paths, folders_of(split_path_list(value.value_or("")), m_variables.lookup()));
    }
    return paths;
  }

  // An installer records its Python here, wherever it was put (PEP 514).
  [[nodiscard]] std::vector<Path> registered_pythons() const {
    const host::RegistryView& registry = m_machine.registry();
    std::vector<Path> folders;
    for (const Hive hive : {Hive::user, Hive::machine}) {
      const std::string top = "Software\\Python";
      for (const auto& company : registry.subkeys({hive, top})) {
        for (const auto& tag : registry.subkeys({hive, fmt::format("{}\\{}", top, company)})) {
          const auto folder = registry.try_read(
              {hive, fmt::format(R"({}\{}\{}\InstallPath)", top, company, tag)}, "");
          if (folder && Path::is_absolute(folder->text)) {
            folders.emplace_back(folder->text);
          }
        }
      }
    }
    return folders;
  }

  [[nodiscard]] std::vector<Path> candidates() const {
    std::vector<Path> folders;
    for (const char* name : {"CONDA_EXE", "MAMBA_EXE"}) {
      for (const auto& program : paths_in(name)) {
        folders.push_back(program.parent());
      }
    }
    const auto add_usual = [&](const Path& parent) {
      for (const char* name : {"miniforge3", "mambaforge", "miniconda3", "anaconda3"}) {
        folders.push_back(parent / name);
      }
    };
    add_usual(m_home);
    add_usual(windows_folder(m_machine, "LOCALAPPDATA"));
    folders.push_back(windows_folder(m_machine, "LOCALAPPDATA") / "micromamba");
    append(folders, paths_in("PATH"));
    add_usual(windows_folder(m_machine, "ProgramData"));
    append(folders, registered_pythons());
    return folders;
  }

  const Machine& m_machine;
  Path m_home;
  WindowsVariables m_variables;
};

}  // namespace

CondaTool find_windows_conda(const Setting& setting) {
  const WindowsFinder finder(setting.machine);
  const Path own = windows_folder(setting.machine, "LOCALAPPDATA") / "provision/bin/micromamba.exe";
  const auto found = finder.is_file(own) ? std::nullopt : finder.find();
  return found ? *found : CondaTool{own, finder.mamba_root(), true, micromamba_for(setting)};
}

std::string windows_activation(const CondaTool& tool, const std::string& environment) {
  const auto quoted = [](const std::string& text) {
    return "'" + replace_all(text, "'", "''") + "'";
  };
  const std::string program = tool.program.name();
  const std::string hook =
      tool.is_mamba ? fmt::format("$env:MAMBA_ROOT_PREFIX = {}; & {} shell hook --shell powershell",
                                  quoted(tool.root.str()), quoted(tool.program.str()))
                    : fmt::format("& {} shell.powershell hook", quoted(tool.program.str()));
  // By default PowerShell runs no script files, and both tools' hooks need some.
  return fmt::format(
      "Set-ExecutionPolicy -Scope Process Bypass -Force; {} | Out-String | Invoke-Expression; {} "
      "activate {}  # in PowerShell",
      hook, program.substr(0, program.rfind('.')), quoted(environment));
}

}  // namespace provision
