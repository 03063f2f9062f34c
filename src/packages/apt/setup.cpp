#include "packages/apt/setup.hpp"

#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/output.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

constexpr std::string_view k_configuration = "apt/apt.conf";
constexpr std::string_view k_own_pins = "apt/preferences";

bool is_address(std::string_view word) {
  return word.starts_with("http://") || word.starts_with("https://") || word.starts_with("file:/");
}

class Setup {
 public:
  Setup(const host::FileView& files, const Services& services, AptUse use)
      : m_use(use),
        m_files(files),
        m_services(services),
        m_tools(services.tools),
        m_user(services.machine.self) {}

  Strings run() {
    // Each call starts a new copy, so that a source that is gone does not linger.
    m_tools.let_others_pass("apt");
    for (int copy = 1; !m_tools.is_first(m_folder = fmt::format("apt/{}", copy)); ++copy) {
    }
    for (const char* name : {"sources.list.d", "preferences.d", "trusted.gpg.d", "local.d"}) {
      m_tools.scratch(m_user, m_folder + "/" + name);
    }
    m_tools.put(m_user, k_own_pins, "");
    if (m_use == AptUse::files_only) {
      m_tools.put(m_user, m_folder + "/sources.list", "");
      m_tools.put(m_user, k_configuration, configuration());
      return {};
    }
    copy_sources("sources.list");
    // apt reads the solver's own pins first, and then these files in the order of their names.
    copy_pins("preferences", "preferences.d/--first");
    for (const auto& name : m_files.list(Path("/etc/apt/sources.list.d"))) {
      copy_sources("sources.list.d/" + name);
    }
    for (const auto& name : m_files.list(Path("/etc/apt/preferences.d"))) {
      copy_pins("preferences.d/" + name, "preferences.d/" + name);
    }
    for (const auto& name : m_files.list(Path("/etc/apt/trusted.gpg.d"))) {
      copy_key(Path("/etc/apt/trusted.gpg.d") / name, "trusted.gpg.d/" + name);
    }
    m_tools.put(m_user, k_configuration, configuration());
    // The update is repeated once apt-transport-https or ca-certificates has been installed.
    for (const char* means : {"/usr/lib/apt/methods/https", "/etc/ssl/certs/ca-certificates.crt"}) {
      m_seen.update(m_files.follow(Path(means)).exists() ? means : "");
    }
    return m_tools.is_first("apt update " + m_seen.finish().hex()) ? update() : Strings{};
  }

 private:
  std::optional<std::string> read(const Path& path) {
    auto text = m_files.follow(path).type == FileType::regular ? m_files.read(path) : std::nullopt;
    m_seen.update(text.value_or(""));
    return text;
  }

  std::string copy_key(const Path& path, const std::string& name) {
    const auto key = read(path);
    return (key ? m_tools.put(m_user, m_folder + "/" + name, *key, k_file_mode) : path).str();
  }

  // apt would pick from the list by itself, and ignore --mirror and --offline.
  std::string choose_from_list(const std::string& list, const Strings& addresses) {
    m_seen.update(join(addresses, " "));
    const Network& network = m_tools.network();
    const bool is_all_local = std::ranges::none_of(addresses, is_remote_for_apt);
    for (const auto& address : addresses) {
      if (network.mirrored(address) != address) {
        return address;
      }
    }
    const auto local = std::ranges::find_if_not(addresses, is_remote_for_apt);
    return local != addresses.end() && (network.offline || is_all_local) ? *local : list;
  }

  // In both formats of sources, an address or a keyring is a word of its own.
  std::string rewrite_word(std::string word, bool ours) {
    if (const Strings listed = past_mirror_list(word, m_files); !listed.empty()) {
      word = choose_from_list(word, listed);
    }
    if (is_address(word)) {
      std::string address = m_tools.reach(word);
      const std::string plain = without_login(address);
      m_has_token = m_has_token || hide_credentials(plain) != plain;
      m_is_remote = m_is_remote || !address.starts_with("file:");
      if (ours) {
        m_our_addresses.push_back(without_trailing_slashes(address));
      }
      return address;
    }
    // Other schemes, such as ftp:, mirror+file: and tor+https:, are remote too.
    m_is_remote = m_is_remote || (contains(word, ":/") && is_remote_for_apt(word));
    const size_t start = word.find('/');
    const size_t end = std::min(word.find_first_of(",]", start), word.size());
    const std::string key = start == std::string::npos ? "" : word.substr(start, end - start);
    if (!key.ends_with(".gpg") && !key.ends_with(".asc") && !key.ends_with(".pgp")) {
      return word;
    }
    const std::string name =
        "keys/" + Sha256::of(key).hex().substr(0, 12) + key.substr(key.size() - 4);
    return word.substr(0, start) + copy_key(Path(key), name) + rewrite_word(word.substr(end), ours);
  }

  void copy_sources(const std::string& name) {
    const auto text = name.ends_with(".list") || name.ends_with(".sources")
                          ? read(Path("/etc/apt") / name)
                          : std::nullopt;
    if (!text) {
      return;
    }
    std::string copy;
    m_is_remote = false;
    for (const auto& line : split_lines(*text)) {
      Strings words = split(replace_all(line, "\t", " "), ' ');
      for (auto& word : words) {
        word = trim(line).starts_with('#') ? word
                                           : rewrite_word(word, text->starts_with(k_written_by));
      }
      copy += join(words, " ") + "\n";
    }
    m_tools.put(m_user, m_folder + "/" + name, copy);
    if (!m_is_remote) {
      m_tools.put(m_user, m_folder + "/local.d/" + (Path() / name).name(), copy);
    }
  }

  void copy_pins(const std::string& name, const std::string& copy) {
    auto text = read(Path("/etc/apt") / name);
    if (!text) {
      return;
    }
    for (const auto& mirror : m_tools.network().mirrors) {
      text = replace_all(*text, "origin \"" + fetch::host_of(mirror.from) + "\"",
                         "origin \"" + fetch::host_of(mirror.to) + "\"");
    }
    m_tools.put(m_user, m_folder + "/" + copy, *text);
  }

  std::string configuration() {
    const std::string cache = "apt/" + m_services.state.path().name();
    const Path etc = m_tools.scratch(m_user, m_folder);
    std::map<std::string, std::string> settings{
        {"Dir::Etc::SourceList", (etc / "sources.list").str()},
        {"Dir::Etc::SourceParts", (etc / "sources.list.d").str()},
        {"Dir::Etc::Preferences", (m_tools.scratch(m_user) / std::string(k_own_pins)).str()},
        {"Dir::Etc::PreferencesParts", (etc / "preferences.d").str()},
        {"Dir::Etc::TrustedParts", (etc / "trusted.gpg.d").str()},
        {"Dir::State::Lists", m_tools.cache(m_user, cache + "/lists/partial").parent().str()},
        {"Dir::Cache", m_tools.cache(m_user, cache).str()},
        {"Dir::Cache::Archives", m_tools.cache(m_user, cache + "/archives/partial").parent().str()},
        {"Dir::Cache::pkgcache", "pkgcache.bin"},
        {"Dir::Cache::srcpkgcache", "srcpkgcache.bin"},
        {"Dir::Log::Planner", "/dev/null"},
        {"APT::Get::List-Cleanup", "false"},
        {"APT::Keep-Downloaded-Packages", "false"},
        {"APT::Cmd::Pattern-Only", "true"},
        {"Acquire::Languages", "none"},
        {"Acquire::Retries", "3"},
        {"Dpkg::Use-Pty", "false"},
        {"Dpkg::Options::", "--force-confold"},
    };
    // apt names its indexes after their addresses, so a token would show in a lasting cache.
    if (m_has_token) {
      constexpr Mode k_unlistable{0711};
      const Path lists = m_tools.scratch(m_user, "apt/lists/partial").parent();
      host::Files().set_permissions(m_tools.on_this_machine(lists), {k_unlistable});
      const Path own = m_tools.scratch(m_user, "apt-cache");
      settings["Dir::State::Lists"] = lists.str();
      settings["Dir::Cache::pkgcache"] = (own / "pkgcache.bin").str();
      settings["Dir::Cache::srcpkgcache"] = (own / "srcpkgcache.bin").str();
    }
    if (m_use != AptUse::solving) {
      settings["Dir::Cache::pkgcache"] = settings["Dir::Cache::srcpkgcache"] = "";
      settings["Dir::Cache::Archives"] =
          m_tools.scratch(m_user, m_folder + "/archives/partial").parent().str();
    }
    if (m_use == AptUse::locking) {
      settings["Dir::State::status"] =
          m_tools.put(m_user, m_folder + "/status", m_files.read(k_dpkg_status).value_or("")).str();
      settings["Acquire::ForceHash"] = "SHA256";
    }
    // _apt cannot read the private cache, and in a user namespace it need not exist.
    if (m_use == AptUse::files_only || m_services.machine.in_user_namespace) {
      settings["APT::Sandbox::User"] = "root";
    }
    if (const auto bundle = m_tools.ca_file(m_user)) {
      settings["Acquire::https::CaInfo"] = bundle->str();
    }
    if (const auto netrc = m_tools.netrc(m_user);
        netrc && !m_files.inspect(Path("/etc/apt/auth.conf")).exists()) {
      settings["Dir::Etc::netrc"] = netrc->str();
    }
    // The update hooks are cleared: they refresh the system's own caches, which have not changed.
    std::string text = "Dpkg::Options:: \"--force-confdef\";\n";
    for (const char* hook :
         {"Pre-Invoke", "Post-Invoke", "Post-Invoke-Success", "Post-Invoke-Stats"}) {
      text += fmt::format("#clear APT::Update::{};\n", hook);
    }
    for (const auto& [name, value] : settings) {
      if (value.find_first_of("\"\n") != std::string::npos) {
        throw Error("apt cannot work in " + value,
                    "choose a --cache-dir with no quote in its name");
      }
      text += fmt::format("{} \"{}\";\n", name, value);
    }
    return text;
  }

  Strings update() {
    m_services.events(Notice{"reading apt's indexes"});
    Strings arguments = apt_program("apt-get");
    if (m_tools.network().offline) {
      append(arguments,
             {"-o", "Dir::Etc::SourceList=/dev/null", "-o",
              "Dir::Etc::SourceParts=" + m_tools.scratch(m_user, m_folder + "/local.d").str()});
    }
    arguments.emplace_back("update");
    CommandResult result;
    // Another plan may be updating the same cache, and apt does not wait for that lock.
    for (int tries = 0; tries < 120; ++tries) {
      result = m_tools.probe(apt_command(arguments, m_tools), m_user);
      if (!contains(result.err, "Could not get lock")) {
        break;
      }
      host::pause_for(std::chrono::seconds(1));
    }
    m_services.events(Trace{result.out + result.err});
    return judge(result);
  }

  // apt-get update can exit 0 after a failed download, and 100 for a source that nothing needs.
  [[nodiscard]] Strings judge(const CommandResult& result) const {
    Strings warnings;
    bool fatal = result.timed_out;
    for (const auto& line : split_lines(result.err)) {
      const bool about_a_source =
          contains(line, "Failed to fetch") || contains(line, "GPG error") ||
          contains(line, "signature verification") || contains(line, "The repository");
      if (about_a_source) {
        warnings.push_back("apt: " + line.substr(3));
      }
      fatal = fatal ||
              (about_a_source ? is_ours(line)
                              : line.starts_with("E: ") && !contains(line, "Some index files"));
    }
    if (fatal || (!result.ok() && warnings.empty())) {
      throw failure_of(
          "apt-get update",
          {result.exit_code == 0 ? 100 : result.exit_code, result.timed_out, "", result.err},
          "check the repository's address, suite and key");
    }
    return warnings;
  }

  [[nodiscard]] bool is_ours(const std::string& line) const {
    // apt leaves credentials out of its messages, and writes file:/// as file:/.
    return std::ranges::any_of(m_our_addresses, [&](const std::string& address) {
      const size_t at = address.rfind('@');
      const size_t start =
          at == std::string::npos ? address.find_first_not_of('/', address.find('/')) : at + 1;
      return contains(line, start == std::string::npos ? address + "/ " : address.substr(start));
    });
  }

  AptUse m_use;
  const host::FileView& m_files;
  const Services& m_services;
  ToolEnvironment& m_tools;
  const User& m_user;
  std::string m_folder;
  Sha256Stream m_seen;
  Strings m_our_addresses;
  bool m_is_remote = false;
  bool m_has_token = false;  // A source has a token in its path or query.
};

}  // namespace

Strings apt_program(const std::string& program) {
  return {program, "-c", fmt::format("{}/{}", k_scratch, k_configuration)};
}

Command apt_command(Strings arguments, ToolEnvironment& tools) {
  return tools.as_tool({std::move(arguments),
                        {{"DEBIAN_FRONTEND", "noninteractive"},
                         {"APT_LISTCHANGES_FRONTEND", "none"},
                         {"NEEDRESTART_MODE", "l"},
                         {"LC_ALL", "C"},
                         {"PATH", host::k_system_path}},
                        {"LD_LIBRARY_PATH"}},
                       tools.machine().self);
}

Strings set_up_apt(const host::FileView& files, const Services& services, AptUse use) {
  return Setup(files, services, use).run();
}

void pin_for_apt(const std::string& records, const Services& services) {
  services.tools.put(services.machine.self, k_own_pins, records);
}

Strings past_mirror_list(const std::string& url, const host::FileView& files) {
  const bool is_list = url.starts_with("mirror+file:") || url.starts_with("mirror+copy:");
  const size_t start = url.find(':') + 1;
  Strings addresses;
  for (size_t end = url.size();
       is_list && end != std::string::npos && end > start && addresses.empty();
       end = url.rfind('/', end - 1)) {
    const Path list = Path() / url.substr(start, end - start);
    if (files.follow(list).type != FileType::regular) {
      continue;
    }
    for (const auto& line : split_lines(files.read(list).value_or(""))) {
      if (const Strings words = split_words(line); !words.empty() && !words[0].starts_with('#')) {
        addresses.push_back(without_trailing_slashes(words[0]) + url.substr(end));
      }
    }
  }
  return addresses;
}

bool is_copied_for_apt(const Path& path) {
  const Strings parts = path.parts();
  return path.is_within(Path("/etc/apt")) && parts.size() > 2 &&
         (parts[2].starts_with("sources.list") || parts[2].starts_with("preferences") ||
          parts[2] == "trusted.gpg.d" || parts[2] == "keyrings");
}

}  // namespace provision
