#include "packages/conda/tool.hpp"

#include <fmt/core.h>

#include "engine/keys.hpp"
#include "host/system.hpp"
#include "packages/conda/micromamba.hpp"
#include "packages/conda/windows_finder.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

// The Finder looks for one user's conda, or if there is no home, for one that serves everyone.
class Finder {
 public:
  Finder(const User& user, const Setting& setting)
      : m_setting(setting),
        m_files(setting.machine.files(user)),
        m_own_variables(setting.machine.runs_as(user)) {
    if (setting.machine.user && setting.machine.user->uid == user.uid) {
      m_home = setting.machine.user->home;
    }
  }

  [[nodiscard]] CondaTool find() const {
    const Path own =
        (m_home ? *m_home / ".local/share/provision" : Path("/opt/provision")) / "bin/micromamba";
    if (!is_file(own)) {
      for (const auto& candidate : candidates()) {
        if (auto tool = identify(candidate)) {
          return *tool;
        }
      }
    }
    return {own, mamba_root(), true, micromamba_for(m_setting)};
  }

 private:
  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const {
    auto value = m_own_variables ? host::environment_variable(name) : std::nullopt;
    return value && value->starts_with('/') ? value : std::nullopt;
  }

  [[nodiscard]] bool is_file(const Path& path) const {
    try {
      return m_files.follow(path).type == FileType::regular;
    } catch (const Error&) {
      return false;  // PATH may name a folder that this user cannot enter.
    }
  }

  [[nodiscard]] std::vector<Path> candidates() const {
    std::vector<Path> programs;
    for (const char* name : {"CONDA_EXE", "MAMBA_EXE"}) {
      if (const auto path = variable(name)) {
        programs.emplace_back(*path);
      }
    }
    const Strings distributions{"miniforge3", "mambaforge", "miniconda3",
                                "anaconda3",  "miniconda",  "conda"};
    std::vector<Path> folders;
    if (m_home) {
      for (const auto& name : distributions) {
        folders.push_back(*m_home / name / "bin");
      }
      append(folders, {*m_home / ".local/bin", *m_home / "bin"});
    }
    const auto search = m_own_variables ? host::environment_variable("PATH") : std::nullopt;
    for (const auto& folder : split(search.value_or("/usr/local/bin:/usr/bin"), ':')) {
      if (folder.starts_with('/') && !folder.starts_with("/mnt/")) {  // WSL appends Windows's PATH.
        folders.emplace_back(folder);
      }
    }
    for (const auto& name : distributions) {
      folders.push_back(Path("/opt") / name / "bin");
    }
    folders.emplace_back("/opt/provision/bin");  // An image has micromamba here.
    for (const auto& folder : folders) {
      append(programs, {folder / "conda", folder / "mamba", folder / "micromamba"});
    }
    return programs;
  }

  [[nodiscard]] std::optional<CondaTool> identify(const Path& candidate) const {
    if (!is_file(candidate)) {
      return std::nullopt;
    }
    // mamba 1 is a part of conda, and either mamba shares its environments with the conda beside
    // it.
    const Path root = m_files.resolve(candidate).parent().parent();
    if (candidate.name() != "micromamba" && is_file(root / "bin/conda") &&
        is_file(root / "etc/profile.d/conda.sh")) {
      return CondaTool{root / "bin/conda", root};
    }
    if (candidate.name() == "mamba" && is_conda_environment(m_files, root)) {
      return CondaTool{root / "bin/mamba", variable("MAMBA_ROOT_PREFIX") ? mamba_root() : root,
                       true};
    }
    if (candidate.name() == "micromamba" || candidate.name() == "mamba") {
      return CondaTool{candidate, mamba_root(), true};
    }
    return std::nullopt;
  }

  [[nodiscard]] Path mamba_root() const {
    if (!m_home) {
      return Path("/opt/provision");
    }
    if (const auto root = variable("MAMBA_ROOT_PREFIX")) {
      return Path(*root);
    }
    // sudo and cron do not see the variable that the user's start-up file sets.
    constexpr std::string_view k_export = "export MAMBA_ROOT_PREFIX='/";
    for (const char* file : {".bashrc", ".zshrc"}) {
      const std::string text =
          is_file(*m_home / file) ? m_files.read(*m_home / file).value_or("") : "";
      if (const size_t at = text.find(k_export);
          at != std::string::npos && has_own_conda_block(text)) {
        const size_t start = at + k_export.size() - 1;
        return Path(text.substr(start, text.find('\'', start) - start));
      }
    }
    const Path newer_default = *m_home / ".local/share/mamba";
    const bool in_use = !m_files.inspect(*m_home / "micromamba").exists() &&
                        m_files.inspect(newer_default / "envs").exists();
    return in_use ? newer_default : *m_home / "micromamba";
  }

  const Setting& m_setting;
  const host::FileView& m_files;
  bool m_own_variables;
  std::optional<Path> m_home;
};

}  // namespace

CondaTool& conda_tool_for(const User& user, Setting& setting) {
  std::any& tool = setting.findings["conda tool of " + user.name];
  if (!tool.has_value()) {
    tool = setting.machine.facts.is_windows() ? find_windows_conda(setting)
                                              : Finder(user, setting).find();
  }
  return std::any_cast<CondaTool&>(tool);
}

std::optional<CondaTool> installed_conda_tool(const User& user, const Machine& machine) {
  Setting setting{.machine = machine, .bootstrap = Bootstrap{{"", Sha256::of("")}}};
  CondaTool tool = conda_tool_for(user, setting);
  tool.bootstrap.reset();
  return machine.files(user).follow(tool.program).exists() ? std::optional(tool) : std::nullopt;
}

std::vector<Unpack> bootstrap_archives(const Bootstrap& micromamba, const Path& program) {
  if (!micromamba.runtime) {
    return {{micromamba.program,
             {.destination = program.parent().parent(), .include = {"bin/micromamba"}}}};
  }
  // Both packages keep these files in Library/bin.
  const auto take = [&](const Download& package, const Strings& names) {
    return Unpack{package, {.destination = program.parent(), .strip = 2, .include = names}};
  };
  return {take(*micromamba.runtime, {"msvcp140.dll", "vcruntime140.dll", "vcruntime140_1.dll"}),
          take(micromamba.program, {"micromamba.exe"})};
}

Path conda_prefix(const Value& env, const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  if (env.key == "prefix" || contains(env.text, "/") || env.text.starts_with('~') ||
      (machine.facts.is_windows() && contains(env.text, "\\"))) {
    return path_of(env, resource, machine);
  }
  if (!is_word(env.text, "._+-") || env.text.starts_with('.') || env.text.starts_with('-')) {
    throw Error(fmt::format("'{}' cannot be an environment's name", env.text),
                "use letters, digits and \"._+-\", or give a path", env.position);
  }
  const User user = machine.user.value_or(machine.self);
  const host::FileView& files = machine.files(user);
  const CondaTool& tool = conda_tool_for(user, setting);
  if (env.text == "base") {
    return tool.root;
  }
  std::vector<Path>& folders = conda_tool_for(user, setting).environment_folders;
  if (folders.empty()) {
    folders = environment_folders(tool, user, machine);
  }
  auto folder = std::ranges::find_if(
      folders, [&](const Path& each) { return is_conda_environment(files, each / env.text); });
  if (folder == folders.end()) {
    folder =
        std::ranges::find_if(folders, [&](const Path& each) { return files.may_write_in(each); });
  }
  return (folder == folders.end() ? folders.front() : *folder) / env.text;
}

bool is_conda_environment(const host::FileView& files, const Path& prefix) {
  return files.inspect(prefix / "conda-meta/history").exists();
}

bool is_frozen(const host::FileView& files, const Path& prefix) {
  return files.inspect(prefix / "conda-meta/frozen").exists();
}

void require_unfrozen(const host::FileView& files, const Path& prefix, const Machine& machine) {
  if (is_frozen(files, prefix)) {
    throw Error(fmt::format("the environment {} is frozen", machine.shown(prefix)),
                fmt::format("use another, or delete {} if it may be changed",
                            machine.shown(prefix / "conda-meta/frozen")));
  }
}

Path python_of(const Path& prefix) {
  return prefix / (prefix.is_windows() ? "python.exe" : "bin/python");
}

Path prefix_of(const Path& python) {
  const bool is_at_top = python.is_windows() && to_lower(python.parent().name()) != "scripts";
  return is_at_top ? python.parent() : python.parent().parent();
}

Claim conda_claim(const Path& prefix) {
  return {"conda environment", claim_key(prefix), "the conda environment " + prefix.str()};
}

Strings environments_in(const Path& folder, const host::FileView& files) {
  Strings names;
  best_effort([&] {
    std::ranges::copy_if(
        files.list(folder), std::back_inserter(names),
        [&](const std::string& name) { return is_conda_environment(files, folder / name); });
  });
  return names;
}

void require_conda_environment(const Path& prefix, const Value& env, const Setting& setting) {
  const Machine& machine = setting.machine;
  if (machine.is_preview || setting.claimed.contains(conda_claim(prefix))) {
    return;
  }
  const host::FileView& files = machine.files(machine.actor_for(prefix));
  if (is_conda_environment(files, prefix)) {
    return;
  }
  Strings names = environments_in(prefix.parent(), files);
  for (const auto& place : setting.places) {
    if (setting.claimed.contains(conda_claim(place))) {
      add_once(names, place.name());
    }
  }
  throw Error(fmt::format("there is no conda environment at {}", machine.shown(prefix)),
              did_you_mean(prefix.name(), names)
                  .value_or("check the name, or add a conda_env resource that makes it"),
              env.position);
}

std::string shell_hook(const CondaTool& tool, const std::string& shell) {
  const bool fish = shell == "fish";
  const auto quote = fish ? quote_fish : quote_sh;
  if (!tool.is_mamba) {
    return fish ? "source " + quote((tool.root / "etc/fish/conf.d/conda.fish").str())
                : ". " + quote((tool.root / "etc/profile.d/conda.sh").str());
  }
  return fmt::format(
      fmt::runtime(fish ? "set -gx MAMBA_ROOT_PREFIX {}; {} shell hook --shell {} | source"
                        : "export MAMBA_ROOT_PREFIX={}; eval \"$({} shell hook --shell {})\""),
      quote(tool.root.str()), quote(tool.program.str()), shell);
}

bool has_own_conda_block(std::string_view text) {
  return contains(text, "# >>> conda initialize >>>") ||
         contains(text, "# >>> mamba initialize >>>");
}

}  // namespace provision
