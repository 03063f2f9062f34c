#include "packages/uv/settings.hpp"

#include "fetch/url.hpp"
#include "util/ini.hpp"

namespace provision {

namespace {

using Entries = std::map<std::string, std::string>;

// These change how pip talks or waits, or provision overrides them for pip too.
constexpr std::array k_harmless{"break-system-packages",
                                "cache-dir",
                                "config-file",
                                "default-timeout",
                                "disable-pip-version-check",
                                "exists-action",
                                "no-cache-dir",
                                "no-color",
                                "no-compile",
                                "no-input",
                                "no-python-version-warning",
                                "no-warn-conflicts",
                                "no-warn-script-location",
                                "prefix",
                                "progress-bar",
                                "quiet",
                                "require-virtualenv",
                                "resume-retries",
                                "retries",
                                "root",
                                "root-user-action",
                                "target",
                                "timeout",
                                "user",
                                "verbose"};

std::string pip_setting_name(std::string_view key) {
  return replace_all(to_lower(key.substr(key.starts_with("--") ? 2 : 0)), "_", "-");
}

// The executor withholds some variables from another user, so a program is asked what it gets.
Entries variables_of(const User& user, const Services& services) {
  const CommandResult result = services.tools.probe({{"/usr/bin/env", "-0"}}, user);
  if (!result.ok()) {
    throw failure_of("env", result);
  }
  Entries variables;
  for (const auto& entry : split(result.out, '\0')) {
    if (const size_t sign = entry.find('='); sign != std::string::npos) {
      variables[entry.substr(0, sign)] = entry.substr(sign + 1);
    }
  }
  return variables;
}

class SettingsReader {
 public:
  SettingsReader(const host::FileView& files, const User& user, IndexSettings& settings)
      : m_files(files), m_user(user), m_settings(settings) {}

  // The order is that of pip's manual, under "Configuration".
  void read_pips(const Path& prefix) {
    std::map<std::string, Entries> sections;
    for (const auto& file : pip_files(prefix)) {
      for (const auto& section : Ini(m_files.read(file).value_or(""), "=:").sections) {
        for (const auto& [key, value] : section.entries) {
          sections[section.name][pip_setting_name(key)] = value;
        }
      }
    }
    Entries from_variables;
    for (const auto& [name, value] : m_settings.variables) {
      if (name.starts_with("PIP_")) {
        from_variables[pip_setting_name(name.substr(std::string_view("PIP_").size()))] = value;
      }
    }
    Entries effective;
    for (const Entries* level : {&sections["global"], &sections["install"], &from_variables}) {
      for (const auto& [key, value] : *level) {
        if (!value.empty()) {
          effective[key == "pypi-url" ? "index-url" : key] = value;
        }
      }
    }
    for (const auto& [key, value] : effective) {
      take(key, value);
    }
  }

  void read_uvs() {
    std::vector<Path> files{user_folder() / "uv/uv.toml", Path("/etc/uv/uv.toml")};
    for (const auto& folder : system_folders()) {
      files.push_back(folder / "uv/uv.toml");
    }
    if (const std::string named = m_settings.variable("UV_CONFIG_FILE"); !named.empty()) {
      files.push_back(Path() / named);
    }
    m_settings.uv_has_indexes =
        !(m_settings.variable("UV_INDEX") + m_settings.variable("UV_EXTRA_INDEX_URL")).empty() ||
        std::ranges::any_of(files, [&](const Path& file) {
          return contains(m_files.read(file).value_or(""), "index");
        });
  }

 private:
  [[nodiscard]] Path user_folder() const {
    const std::string folder = m_settings.variable("XDG_CONFIG_HOME");
    return folder.empty() ? m_user.home / ".config" : Path() / folder;
  }

  [[nodiscard]] std::vector<Path> system_folders() const {
    const std::string list = m_settings.variable("XDG_CONFIG_DIRS");
    std::vector<Path> folders;
    for (const auto& folder : split(list.empty() ? "/etc/xdg" : list, ':')) {
      folders.push_back(Path() / folder);
    }
    return folders;
  }

  // A later file wins.
  [[nodiscard]] std::vector<Path> pip_files(const Path& prefix) const {
    const std::string named = m_settings.variable("PIP_CONFIG_FILE");
    std::vector<Path> files;
    if (named == "/dev/null") {
      return files;
    }
    for (const auto& folder : system_folders()) {
      files.push_back(folder / "pip/pip.conf");
    }
    files.emplace_back("/etc/pip.conf");
    const bool has_named = !named.empty() && m_files.follow(Path() / named).exists();
    if (!has_named) {
      append(files, {m_user.home / ".pip/pip.conf", user_folder() / "pip/pip.conf"});
    }
    files.push_back(prefix / "pip.conf");
    if (has_named) {
      files.push_back(Path() / named);
    }
    return files;
  }

  [[nodiscard]] Path path_in(const std::string& text) const {
    return text.starts_with("~/") ? m_user.home / text.substr(2) : Path() / text;
  }

  [[nodiscard]] std::string address_in(const std::string& text) const {
    return contains(text, "://") ? text : fetch::file_url(path_in(text));
  }

  void add_links(const Strings& places) {
    for (const auto& place : places) {
      // pip passes over a folder that is not there, where uv would stop.
      const auto folder = fetch::local_path_of(address_in(place));
      if (!folder || m_files.follow(*folder).exists()) {
        m_settings.find_links.push_back(address_in(place));
      }
    }
  }

  void take(const std::string& key, const std::string& value) {
    const bool is_on = includes(Strings{"1", "y", "yes", "t", "true", "on"}, to_lower(trim(value)));
    const Strings words = split_words(replace_all(value, "\n", " "));
    if (key == "index-url") {
      m_settings.index = address_in(std::string(trim(value)));
    } else if (key == "extra-index-url") {
      for (const auto& word : words) {
        m_settings.extra_indexes.push_back(address_in(word));
      }
    } else if (key == "find-links") {
      add_links(words);
    } else if (key == "trusted-host") {
      m_settings.trusted_hosts = words;
    } else if (key == "cert") {
      m_settings.authorities = path_in(std::string(trim(value))).str();
    } else if (key == "no-index") {
      m_settings.no_index = is_on;
    } else if (key == "pre") {
      m_settings.takes_prereleases = is_on;
    } else if (!includes(k_harmless, key)) {
      m_settings.others.push_back(key);
    }
  }

  const host::FileView& m_files;
  const User& m_user;
  IndexSettings& m_settings;
};

}  // namespace

std::string IndexSettings::variable(const std::string& name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

IndexSettings read_index_settings(const Path& prefix, const host::FileView& files, const User& user,
                                  const Services& services) {
  IndexSettings settings{variables_of(user, services)};
  SettingsReader reader(files, user, settings);
  reader.read_pips(prefix);
  reader.read_uvs();
  return settings;
}

}  // namespace provision
