#include "packages/pip/settings.hpp"

#include "fetch/url.hpp"
#include "host/system.hpp"
#include "packages/pip/command.hpp"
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

// Windows has no such program, and no other user to act for.
Entries windows_variables_of(const User& user, const Services& services) {
  const Command current = services.tools.launch({}, user).command;
  Entries variables;
  for (const char* name : {"APPDATA", "PROGRAMDATA", "PIP_CONFIG_FILE", "PIP_INDEX_URL",
                           "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX"}) {
    if (current.environment.contains(name)) {
      variables[name] = current.environment.at(name);
    } else if (!includes(current.unset, name)) {
      variables[name] = host::environment_variable(name).value_or("");
    }
  }
  return variables;
}

std::string comparable_address(const std::string& address) {
  return without_trailing_slashes(storable_address(address));
}

class SettingsReader {
 public:
  SettingsReader(const host::FileView& files, const User& user, IndexSettings& settings)
      : m_files(files), m_user(user), m_settings(settings) {}

  // The order is that of pip's manual, under "Configuration".
  void read_pips(const Path& prefix) {
    std::map<std::string, Entries> sections;
    m_settings.files = pip_files(prefix);
    for (const auto& file : m_settings.files) {
      std::string text;
      // pip passes over a file that it may not read.
      best_effort([&] { text = m_files.read(file).value_or(""); });
      for (const auto& section : Ini(text, "=:").sections) {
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

 private:
  // A later file wins.
  [[nodiscard]] std::vector<Path> pip_files(const Path& prefix) const {
    const std::string named = m_settings.variable("PIP_CONFIG_FILE");
    std::vector<Path> files;
    std::vector<Path> users;
    if (named == (prefix.is_windows() ? "nul" : "/dev/null")) {
      return files;
    }
    if (prefix.is_windows()) {
      files = {m_user.home / m_settings.variable("PROGRAMDATA") / "pip/pip.ini"};
      users = {m_user.home / "pip/pip.ini",
               m_user.home / m_settings.variable("APPDATA") / "pip/pip.ini"};
    } else {
      for (const auto& folder : m_settings.folders(m_user)) {
        files.push_back(folder / "pip/pip.conf");
      }
      users = {m_user.home / ".pip/pip.conf", files.back()};
      files.back() = Path("/etc/pip.conf");
    }
    const bool has_named = !named.empty() && is_there(path_in(named));
    append(files, has_named ? std::vector<Path>{} : users);
    files.push_back(prefix / (prefix.is_windows() ? "pip.ini" : "pip.conf"));
    if (has_named) {
      files.push_back(path_in(named));
    }
    return files;
  }

  [[nodiscard]] bool is_there(const Path& path) const {
    bool exists = false;
    best_effort([&] { exists = m_files.follow(path).exists(); });
    return exists;
  }

  [[nodiscard]] Path path_in(const std::string& text) const {
    if (text.starts_with("~/")) {
      return m_user.home / text.substr(2);
    }
    return (m_user.home.is_windows() ? m_user.home : Path()) / text;
  }

  [[nodiscard]] std::string address_in(const std::string& text) const {
    return contains(text, "://") || text.starts_with("file:") ? text
                                                              : fetch::file_url(path_in(text));
  }

  void add_links(const Strings& places) {
    for (const auto& place : places) {
      // pip passes over a folder that is not there, where uv would stop.
      const auto folder = fetch::local_path_of(address_in(place));
      if (!folder || is_there(*folder)) {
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

std::vector<Path> IndexSettings::folders(const User& user) const {
  const std::string list = variable("XDG_CONFIG_DIRS");
  const std::string own = variable("XDG_CONFIG_HOME");
  std::vector<Path> all;
  for (const auto& folder : split(list.empty() ? "/etc/xdg" : list, ':')) {
    all.push_back(Path() / folder);
  }
  all.push_back(own.empty() ? user.home / ".config" : Path() / own);
  return all;
}

std::string IndexSettings::with_login(const std::string& address) const {
  for (const Strings& places : {Strings{index, of_uv.index}, extra_indexes, find_links,
                                of_uv.extra_indexes, of_uv.find_links}) {
    for (const auto& place : places) {
      if (place != storable_address(place) &&
          comparable_address(place) == without_trailing_slashes(address)) {
        return place;
      }
    }
  }
  return address;
}

bool IndexSettings::leaves_indexes_to_uv(const PipTransaction& transaction) const {
  return transaction.index.empty() && transaction.extra_indexes.empty() && index.empty() &&
         extra_indexes.empty();
}

IndexSettings read_pip_settings(const Path& prefix, const host::FileView& files, const User& user,
                                const Services& services) {
  IndexSettings settings{prefix.is_windows() ? windows_variables_of(user, services)
                                             : variables_of(user, services)};
  SettingsReader(files, user, settings).read_pips(prefix);
  return settings;
}

PipSource source_in_effect(const PipTransaction& transaction, const IndexSettings& settings,
                           const Network& network) {
  if (transaction.has_complete_source) {
    return source_of(transaction);
  }
  const bool is_uvs = settings.leaves_indexes_to_uv(transaction);
  PipTransaction all = transaction;
  all.has_complete_source = true;
  // A mirror of PyPI is given as a flag, which outranks the settings. It is no part of the record.
  if (all.index.empty() && network.mirrored(k_pypi) == k_pypi) {
    all.index = is_uvs ? settings.of_uv.index : settings.index;
  }
  all.index = all.index.empty() ? k_pypi : all.index;
  all.extra_indexes = is_uvs ? settings.of_uv.extra_indexes : settings.extra_indexes;
  append(all.extra_indexes, transaction.extra_indexes);
  all.find_links = settings.of_uv.find_links;
  append(all.find_links, settings.find_links);
  append(all.find_links, transaction.find_links);
  if (settings.no_index) {
    add_once(all.options, "--no-index");
  }
  return source_of(all);
}

std::optional<std::string> index_left_out(const Strings& indexes, const Strings& asked) {
  for (const auto& index : indexes) {
    if (const std::string address = comparable_address(index);
        !index.empty() && address != k_pypi &&
        std::ranges::count(asked, address, comparable_address) == 0) {
      return storable_address(index);
    }
  }
  return std::nullopt;
}

}  // namespace provision
