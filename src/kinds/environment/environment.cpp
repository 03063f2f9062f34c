#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "engine/keys.hpp"
#include "kinds/environment/registry_environment.hpp"
#include "kinds/environment/variables.hpp"
#include "kinds/environment/windows_scripts.hpp"
#include "kinds/kinds.hpp"
#include "packages/conda/tool.hpp"
#include "packages/system/package.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

class EnvironmentReader {
 public:
  EnvironmentReader(const Resource& resource, Setting& setting)
      : m_resource(resource),
        m_keys(resource.keys),
        m_setting(setting),
        m_machine(setting.machine),
        m_name(resource.keys["name"].text),
        m_scope(resource.keys["scope"].text_or("shell")),
        m_mode(attributes_of(resource.keys).mode) {}

  Goals goals() {
    if ((m_scope == "conda") != m_keys.has("env")) {
      throw Error("`env` and `scope: conda` go together", "give both, or neither");
    }
    if (m_scope == "conda") {
      m_prefix = conda_prefix(m_keys["env"], m_resource, m_setting);
    }
    m_changes = variable_changes_of(m_resource, m_machine, m_prefix);
    if (m_prefix) {
      add_conda_scripts(*m_prefix);
    } else if (m_machine.facts.is_windows()) {
      const Hive hive = m_scope == "machine" || m_scope == "system" ? Hive::machine : Hive::user;
      m_goals.push_back(registry_goal(hive, m_changes, m_resource, m_setting));
    } else if (m_scope == "system") {
      add_system_scripts();
    } else {
      add_user_scripts();
    }
    return std::move(m_goals);
  }

 private:
  // If the recipe does not list the shells, `in_use` decides.
  [[nodiscard]] bool wants(const std::string& shell, bool in_use) const {
    return m_keys.has("shells") ? includes(m_keys["shells"].texts(), shell)
                                : in_use || m_resource.is_absent();
  }

  [[nodiscard]] bool will_exist(const Path& path) const {
    return m_setting.claimed.contains(file_claim(path)) ||
           m_machine.files(m_machine.actor_for(path)).inspect(path).exists();
  }

  void add_file(const std::string& shell, const Path& path, Syntax syntax) {
    auto goal = std::make_unique<FileGoal>(fmt::format("environment {} for {}", m_name, shell),
                                           m_machine.actor_for(path));
    goal->add_file(path, header() + startup_script(m_changes, syntax), m_resource.is_absent(),
                   {m_mode});
    goal->outline.id = shell;
    m_goals.push_back(std::move(goal));
  }

  void add_block(const std::string& shell, const Path& path) {
    Block block{.name = "env-" + m_name, .for_shell = true};
    if (!m_resource.is_absent()) {
      block.content = startup_script(m_changes, Syntax::sh);
    }
    if (holds_marker(block.content.value_or(""))) {
      throw Error("a value looks like a block's marker",
                  "put it in a file, and set that file's path");
    }
    m_goals.push_back(block_goal(path, {{block}}, {}, m_machine, m_mode));
    m_goals.back()->outline.id = shell;
  }

  void add_user_scripts() {
    const User& user = m_machine.target_user();
    const Path fish = user.home / ".config/fish";
    if (wants("bash", true)) {
      add_block("bash", user.home / ".bashrc");
    }
    if (wants("zsh", user.shell.ends_with("/zsh") || will_exist(user.home / ".zshrc"))) {
      add_block("zsh", user.home / ".zshrc");
    }
    if (wants("fish", user.shell.ends_with("/fish") || will_exist(fish) ||
                          will_exist(fish / "config.fish") || will_exist(fish / k_fish_init))) {
      add_file("fish", fish / "conf.d" / file_name("fish"), Syntax::fish);
    }
  }

  void add_system_scripts() {
    const auto installed = [&](const std::string& shell) {
      return will_exist(Path("/bin") / shell) || will_exist(Path("/usr/bin") / shell) ||
             m_setting.claimed.contains(package_claim(shell));
    };
    if (wants("bash", true)) {
      add_file("bash", Path("/etc/profile.d") / file_name("sh"), Syntax::sh);
    }
    if (wants("zsh", installed("zsh"))) {
      const bool own_folder = m_machine.facts.is_debian_like() || will_exist(Path("/etc/zsh"));
      add_block("zsh", Path(own_folder ? "/etc/zsh/zshenv" : "/etc/zshenv"));
      m_goals.back()->needs = {package_claim("zsh")};
    }
    if (wants("fish", installed("fish"))) {
      add_file("fish", Path("/etc/fish/conf.d") / file_name("fish"), Syntax::fish);
    }
  }

  void add_conda_scripts(const Path& prefix) {
    auto goal = std::make_unique<FileGoal>(
        fmt::format("activation scripts {} of {}", m_name, m_machine.shown(prefix)),
        m_machine.actor_for(prefix));
    const auto add = [&](std::string_view extension, const std::string& on,
                         const std::string& off) {
      goal->add_file(prefix / "etc/conda/activate.d" / file_name(extension), on,
                     m_resource.is_absent(), {m_mode});
      goal->add_file(prefix / "etc/conda/deactivate.d" / file_name(extension), off,
                     m_resource.is_absent(), {m_mode});
    };
    if (m_machine.facts.is_windows()) {
      for (const WindowsShell shell : {WindowsShell::cmd, WindowsShell::powershell}) {
        add(shell == WindowsShell::cmd ? "bat" : "ps1", activation_file(m_changes, m_name, shell),
            deactivation_file(m_changes, m_name, shell));
      }
    } else {
      for (const Syntax syntax : {Syntax::sh, Syntax::fish}) {
        if (syntax == Syntax::sh || wants("fish", true)) {
          add(syntax == Syntax::sh ? "sh" : "fish",
              header() + activation_script(m_changes, m_name, syntax),
              header() + deactivation_script(m_changes, m_name, syntax));
        }
      }
    }
    if (!m_resource.is_absent()) {
      require_conda_environment(prefix, m_keys["env"], m_setting);
    }
    m_goals.push_back(std::move(goal));
  }

  [[nodiscard]] std::string file_name(std::string_view extension) const {
    return fmt::format("provision-{}.{}", m_name, extension);
  }

  static std::string header() { return std::string(k_written_by); }

  const Resource& m_resource;
  const Value& m_keys;
  Setting& m_setting;
  const Machine& m_machine;
  std::string m_name;
  std::string m_scope;
  std::optional<Mode> m_mode;
  std::optional<Path> m_prefix;
  VariableChanges m_changes;
  Goals m_goals;
};

}  // namespace

Kind environment_kind() {
  recipe::Shape keys = record(
      {
          required("name", word("an environment's name", "._-"), "Names its blocks and files."),
          key("scope", choice({"shell", "system", "conda", "user", "machine"}),
              "Where they hold. Default: shell, which on Windows is user."),
          key("env", text(), "The conda environment, for scope conda."),
      },
      {if_present_one_of({"set", "prepend", "append"}), needs("scope", "env", "conda"),
       needs("env", "scope")});
  keys.parts.add(variable_keys());
  keys.parts.add(
      {key("shells", shells_shape(), "The shells to write for. Default: those in use."),
       key("mode", mode_shape(), "The permissions of the files that it writes, such as 0644.")});
  Kind kind{"environment",
            "Environment variables for shells, for everyone, or for a conda environment.",
            keys,
            {"name"},
            [](const Resource& resource, Setting& setting) {
              return EnvironmentReader(resource, setting).goals();
            },
            true,
            true};
  kind.overlap = Overlap::system;
  kind.readers = Readers::all_users;
  kind.only_on_linux = {{"shells", "cmd and PowerShell both get the variables; remove it"}};
  kind.only_on_windows = {{"scope", "write `shell`", "user"},
                          {"scope", "write `system`", "machine"}};
  return kind;
}

}  // namespace provision
