#include "packages/conda/settings.hpp"

#include <nlohmann/json.hpp>
#include <ranges>

#include "host/process.hpp"
#include "host/system.hpp"
#include "recipe/yaml.hpp"
#include "util/limits.hpp"

namespace provision {
namespace {

class CondaSettings {
 public:
  CondaSettings(const CondaTool& tool, const User& user, const Machine& machine)
      : m_tool(tool), m_user(user), m_machine(machine), m_files(machine.files(user)) {}

  [[nodiscard]] std::vector<Path> environment_folders() const {
    std::vector<Path> folders;
    for (const char* name : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"}) {
      for (const auto& text : split(variable(name), m_machine.facts.is_windows() ? ';' : ':')) {
        add_folder(text, folders);
      }
    }
    if (const Strings texts = texts_that_set_folders(); !texts.empty()) {
      const auto answer = ask();
      append(folders, answer ? *answer : read_folders(texts));
    }
    append(folders, {m_tool.root / "envs", m_user.home / ".conda/envs"});
    std::vector<Path> distinct;
    for (const auto& folder : folders) {
      add_once(distinct, folder);
    }
    return distinct;
  }

 private:
  [[nodiscard]] std::string variable(const std::string& name) const {
    if (name == "HOME") {
      return m_user.home.str();
    }
    if (name == "USER" || name == "LOGNAME") {
      return m_user.name;
    }
    return m_machine.runs_as(m_user) ? host::environment_variable(name).value_or("") : "";
  }

  // Replaces ~, $NAME and ${NAME}. A folder that needs a variable that is not set is left out.
  void add_folder(std::string text, std::vector<Path>& folders) const {
    if (text.starts_with("~/") || (m_machine.facts.is_windows() && text.starts_with("~\\"))) {
      text.replace(0, 1, "${HOME}");
    }
    for (size_t start = 0; (start = text.find('$', start)) != std::string::npos;) {
      const size_t brace = text.substr(start).starts_with("${") ? 1 : 0;
      size_t end = start + 1 + brace;
      while (end < text.size() && is_word(text.substr(end, 1), "_")) {
        ++end;
      }
      const std::string name = text.substr(start + 1 + brace, end - start - 1 - brace);
      const std::string value = name.empty() ? "$" : variable(name);
      if (value.empty()) {
        return;
      }
      text.replace(start, end + brace - start, value);
      start += value.size();
    }
    if (Path::is_absolute(text) && Path(text).is_windows() == m_machine.facts.is_windows()) {
      folders.emplace_back(text);
    }
  }

  // Returns the tools' search path for settings, the lowest priority first.
  [[nodiscard]] std::vector<Path> settings_places() const {
    std::vector<Path> folders = m_machine.facts.is_windows()
                                    ? std::vector{Path("C:/ProgramData/conda")}
                                    : std::vector{Path("/etc/conda"), Path("/var/lib/conda")};
    folders.push_back(m_tool.root);
    const Strings tools = m_tool.is_mamba ? Strings{"conda", "mamba"} : Strings{"conda"};
    for (const auto& tool : tools) {
      add_folder("$XDG_CONFIG_HOME/" + tool, folders);
      append(folders, {m_user.home / ".config" / tool, m_user.home / ("." + tool)});
    }
    std::vector<Path> places;
    for (const auto& folder : folders) {
      for (const auto& tool : tools) {
        append(places,
               {folder / ("." + tool + "rc"), folder / (tool + "rc"), folder / (tool + "rc.d")});
      }
    }
    for (const auto& tool : tools) {
      places.push_back(m_user.home / ("." + tool + "rc"));
    }
    add_folder(variable("CONDARC"), places);
    add_folder(m_tool.is_mamba ? variable("MAMBARC") : "", places);
    return places;
  }

  [[nodiscard]] Strings texts_that_set_folders() const {
    Strings texts;
    const auto add = [&](const Path& file) {
      std::string text = m_files.read(file).value_or("");
      if (contains(text, "envs_dirs") || contains(text, "envs_path")) {
        texts.push_back(std::move(text));
      }
    };
    Problems unreadable;
    for (const auto& place : settings_places()) {
      unreadable.attempt({}, [&] {
        const FileType type = m_files.follow(place).type;
        if (type == FileType::regular) {
          add(place);
        }
        for (const auto& name : type == FileType::directory ? m_files.list(place) : Strings{}) {
          if (name.ends_with(".yml") || name.ends_with(".yaml")) {
            add(place / name);
          }
        }
      });
    }
    return texts;
  }

  [[nodiscard]] std::optional<std::vector<Path>> ask() const {
    if (m_machine.is_tree() || m_machine.is_preview || !m_files.follow(m_tool.program).exists()) {
      return std::nullopt;
    }
    Command command{.arguments = setting_arguments(m_tool, "envs_dirs"),
                    .environment = {{"PYTHONDONTWRITEBYTECODE", "1"}},
                    .unset = {"CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_SHLVL", "PYTHONPATH",
                              "PYTHONHOME", "CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"},
                    .time_limit = std::chrono::minutes(1)};
    if (m_tool.is_mamba) {
      command.environment["MAMBA_ROOT_PREFIX"] = m_tool.root.str();
    }
    if (!m_machine.runs_as(m_user)) {
      append(command.unset, {"CONDARC", "MAMBARC", "XDG_CONFIG_HOME"});
    }
    std::optional<std::vector<Path>> folders;
    // The tool may not start.
    best_effort([&] { folders = folders_in_setting(host::run({command, m_user}), "envs_dirs"); });
    return folders;
  }

  // This is for a tool that cannot be asked, such as a micromamba that is yet to be installed.
  [[nodiscard]] std::vector<Path> read_folders(const Strings& texts) const {
    std::vector<Path> folders;
    Problems ignored;
    for (const auto& text : Strings(texts.rbegin(), texts.rend())) {
      ignored.attempt({}, [&] {
        const Value settings = recipe::parse_yaml(".condarc", text, ignored);
        for (const char* key : {"envs_dirs", m_tool.is_mamba ? "envs_dirs" : "envs_path"}) {
          for (const auto& folder : settings[key].texts()) {
            add_folder(folder, folders);
          }
        }
      });
    }
    return folders;
  }

  const CondaTool& m_tool;
  const User& m_user;
  const Machine& m_machine;
  const host::FileView& m_files;
};

}  // namespace

std::vector<Path> environment_folders(const CondaTool& tool, const User& user,
                                      const Machine& machine) {
  return CondaSettings(tool, user, machine).environment_folders();
}

Strings setting_arguments(const CondaTool& tool, const std::string& name) {
  return {tool.program.str(), "config", tool.is_mamba ? "list" : "--show", name, "--json"};
}

std::optional<std::vector<Path>> folders_in_setting(const CommandResult& result,
                                                    const std::string& name) {
  const auto answer = parse_leniently<nlohmann::json>(
      result.out.substr(std::min(result.out.find('{'), result.out.size())));
  if (!result.ok() || !answer.is_object() || !answer.contains(name) || !answer[name].is_array()) {
    return std::nullopt;
  }
  std::vector<Path> folders;
  for (const auto& folder : answer[name]) {
    if (folder.is_string() && Path::is_absolute(folder.get<std::string>())) {
      folders.emplace_back(folder.get<std::string>());
    }
  }
  return folders;
}

}  // namespace provision
