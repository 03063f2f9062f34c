#include "engine/tool_environment.hpp"

#include <fmt/core.h>

#include "engine/windows_variables.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "host/windows_settings.hpp"
#include "util/redact.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

// Others may pass through but not list: apt reads keys and writes indexes as the user _apt.
constexpr Mode k_passable{0711};

// Returns the path that lies below `to` as `path` lies below `from`.
Path moved(const Path& path, const Path& from, const Path& to) {
  return path == from ? to : to / path.str().substr(from.str().size() + (from.is_root() ? 0 : 1));
}

// Folders that only this terminal has on its Path are kept, after those of the registry.
std::string with_own_folders(const std::string& path,
                             const std::map<std::string, std::string>& first_variables,
                             const VariableLookup& lookup) {
  const auto first = first_variables.find("PATH");
  Strings known = split_path_list(path);
  append(known, split_path_list(first == first_variables.end() ? "" : first->second));
  const std::string own =
      edit_path_list(host::environment_variable("PATH").value_or(""), {.remove = known}, lookup);
  return path + (own.empty() || path.ends_with(';') ? "" : ";") + own;
}

// Other users must be able to pass through it, and unable to swap what root puts there.
bool suits_root(const Path& folder, const host::FileView& files) {
  constexpr unsigned k_others_pass = 0001;
  constexpr unsigned k_others_write = 0022;
  constexpr unsigned k_sticky = 01000;
  for (Path path = folder; !path.is_root(); path = path.parent()) {
    const FileState state = files.inspect(path);
    const unsigned bits = state.mode.bits;
    if (state.type != FileType::directory || state.uid != 0 || (bits & k_others_pass) == 0 ||
        ((bits & k_others_write) != 0 && (bits & k_sticky) == 0)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Path scratch_parent(const Machine& machine) {
  Path folder = host::temporary_folder();
  if (machine.is_tree() || host::is_windows() || !machine.self.is_root()) {
    return folder;
  }
  Path suitable("/tmp");
  const host::FileView& files = machine.disk();
  best_effort([&] {
    folder = files.resolve(folder);
    suitable = suits_root(folder, files) ? folder : suitable;
  });
  return suitable;
}

ToolEnvironment::ToolEnvironment(const Machine& machine, Path cache_directory, Network network,
                                 host::CommandRunner& runner)
    : m_machine(machine),
      m_cache(std::move(cache_directory)),
      m_network(std::move(network)),
      m_runner(runner),
      m_files(writable_disk(machine)),
      m_first_variables(WindowsVariables(machine).all()) {}

ToolEnvironment::~ToolEnvironment() {
  if (m_scratch) {
    m_stagings.push_back(*m_scratch);
  }
  Problems litter;  // A failure to clean up must not hide a run's outcome.
  for (const auto& folder : m_stagings) {
    litter.attempt({}, [&] { m_files.remove_tree(folder); });
  }
}

Path ToolEnvironment::own_folder(const Path& parent, const User& user, std::string_view folder) {
  const Path top = parent / std::to_string(user.uid);
  m_files.make_folders(parent, {k_passable});
  m_files.make_folders(top, user.is_root()
                                ? Permissions{k_passable}
                                : Permissions{k_private_folder_mode, user.uid, user.gid});
  const host::Files files = m_files.rooted_at(top).as(user);
  const Path inner = Path() / folder;
  if (!inner.is_root()) {
    const std::string tool = inner.parts().front();
    files.make_folders(Path() / tool,
                       {m_passable.contains(tool) ? k_passable : k_private_folder_mode});
  }
  files.make_folders(inner);
  return share_as(top, fmt::format("{}-{}", parent == m_scratch ? "scratch" : "cache", user.uid)) /
         folder;
}

Path ToolEnvironment::scratch(const User& user, std::string_view folder) {
  if (!m_scratch) {
    m_scratch = m_files.make_unique_folder(scratch_parent(m_machine), "provision-");
    m_files.set_permissions(*m_scratch, {k_passable});
  }
  return own_folder(*m_scratch, user, folder);
}

Path ToolEnvironment::cache(const User& user, std::string_view folder) {
  Path seen = own_folder(m_cache / "tools", user, folder);
  try {
    if (m_machine.is_tree() || m_files.as(user).may_write_in(seen)) {
      return seen;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the cache lies where they cannot go.
  }
  return scratch(user, fmt::format("cache/{}", folder));
}

Path ToolEnvironment::put(const User& user, std::string_view name, std::string_view content,
                          Mode mode) {
  const Path top = scratch(user);
  const host::Files files = m_files.rooted_at(on_this_machine(top)).as(user);
  files.make_folders((Path() / name).parent());
  const auto file = files.begin_write(Path() / name, {mode});
  file->write(content);
  file->commit(false, std::nullopt);
  return top / name;
}

Path ToolEnvironment::put_copy(const User& user, std::string_view name, const Path& source) {
  const Path top = scratch(user);
  // The user _apt must be able to read a .deb.
  const Mode mode = name.ends_with(".deb") ? k_file_mode : k_private_file_mode;
  try {
    const auto file =
        m_files.rooted_at(on_this_machine(top)).as(user).begin_write(Path() / name, {mode});
    m_files.stream(source, [&](std::string_view data) { file->write(data); });
    file->commit(false, std::nullopt);
  } catch (const Error& error) {
    throw Error(Problem{fmt::format("cannot copy {} to {}", name, on_this_machine(top).str()),
                        "set TMPDIR to a folder with more room",
                        {},
                        {error.what()}});
  }
  return top / name;
}

Path ToolEnvironment::staging(const User& user) {
  // Paths must be short here, since mamba unpacks a locked package to one staging folder's path
  // followed by the whole path of another.
  if (host::limits_path_length()) {
    return m_stagings.emplace_back(m_files.make_unique_folder(user.home, "."));
  }
  const Path parent = cache(user, "staging");
  const Path real = on_this_machine(parent);
  const std::string name = m_files.rooted_at(real).as(user).make_unique_folder(Path(), "").name();
  m_stagings.push_back(real / name);
  return parent / name;
}

Path ToolEnvironment::passing_cache(const User& user, const std::string& folder) {
  if (!m_passing_caches.contains(user.uid)) {
    m_passing_caches[user.uid] = staging(user);
  }
  const Path& top = m_passing_caches.at(user.uid);
  m_files.rooted_at(on_this_machine(top)).as(user).make_folders(Path() / folder);
  return top / folder;
}

Path ToolEnvironment::stage(const User& user, const Path& folder, const std::string& name,
                            const Path& source) {
  const Path real = on_this_machine(folder);
  const host::Files files = m_files.rooted_at(real).as(user);
  files.make_folders((Path() / name).parent());
  try {
    if (user.uid == m_machine.self.uid) {
      m_files.make_hard_link(real / name, source);
      return folder / name;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): not every file system has them.
  }
  const auto file = files.begin_write(Path() / name, {k_private_file_mode});
  m_files.stream(source, [&](std::string_view data) { file->write(data); });
  file->commit(false, std::nullopt);
  return folder / name;
}

// Programs may record these names in the tree, so the names reveal nothing about the builder.
Path ToolEnvironment::share_as(const Path& source, const std::string& name) {
  if (!m_machine.is_tree()) {
    return source;
  }
  for (const auto& old : m_shares) {
    if (source.is_within(old.source)) {
      return moved(source, old.source, old.target);
    }
  }
  m_shares.push_back({source, host::k_share_folder / name});
  return m_shares.back().target;
}

Path ToolEnvironment::share(const Path& source) {
  constexpr size_t k_digits = 12;
  return share_as(source, Sha256::of(source.str()).hex().substr(0, k_digits) + "/" + source.name());
}

Path ToolEnvironment::on_this_machine(const Path& seen) const {
  for (const auto& each : m_shares) {
    if (seen.is_within(each.target)) {
      return moved(seen, each.target, each.source);
    }
  }
  return seen;
}

std::string ToolEnvironment::unreach(std::string_view text) const {
  // apt writes file:/ for file:///.
  std::string plain = replace_all(replace_all(text, "file:///", "file:/"), "file:/", "file:///");
  for (const auto& each : m_shares) {
    if (!each.source.is_within(m_cache) && !(m_scratch && each.source.is_within(*m_scratch))) {
      plain = replace_all(plain, fetch::file_url(each.target), fetch::file_url(each.source));
    }
  }
  // The first pass gives one form to all the ways in which tools hide a login.
  return hide_credentials(m_network.unmirrored(hide_credentials(plain)));
}

std::string ToolEnvironment::reach(const std::string& url) {
  std::string address = m_network.mirrored(url);
  const auto path = address.starts_with("file:") ? fetch::local_path_of(address) : std::nullopt;
  if (m_machine.is_tree() && path && m_files.inspect(*path).exists()) {
    return fetch::file_url(share(*path)) + (address.ends_with('/') ? "/" : "");
  }
  return address;
}

std::optional<Path> ToolEnvironment::ca_file(const User& user) {
  // A new tree often has no authorities of its own.
  if (!m_network.ca_file && !m_machine.is_tree()) {
    return std::nullopt;
  }
  std::string bundle = host::system_authorities();
  bundle += bundle.empty() ? "" : "\n";
  bundle += m_network.ca_file ? m_files.read(*m_network.ca_file).value_or("") + "\n" : "";
  return bundle.empty() ? std::nullopt : std::optional(put(user, "ca.pem", bundle, k_file_mode));
}

std::optional<Path> ToolEnvironment::netrc(const User& user) {
  if (!m_network.netrc) {
    return std::nullopt;
  }
  // Root's credentials are not for the user whom it provisions.
  if (!m_machine.is_tree() && user.uid != m_machine.self.uid &&
      m_files.follow(*m_network.netrc).uid != user.uid) {
    return std::nullopt;
  }
  return put(user, "netrc", m_files.read(*m_network.netrc).value_or(""));
}

// git swaps the address itself, so a package's record keeps the one that was asked for.
void ToolEnvironment::mirror_git(Command& command) const {
  uint64_t count =
      parse_number(host::environment_variable("GIT_CONFIG_COUNT").value_or("")).value_or(0);
  for (const auto& mirror : m_network.mirrors) {
    command.environment[fmt::format("GIT_CONFIG_KEY_{}", count)] =
        "url." + without_trailing_slashes(mirror.to) + ".insteadOf";
    command.environment[fmt::format("GIT_CONFIG_VALUE_{}", count)] =
        without_trailing_slashes(mirror.from);
    command.environment["GIT_CONFIG_COUNT"] = std::to_string(++count);
    command.environment["UV_NO_GITHUB_FAST_PATH"] = "1";
  }
}

Command ToolEnvironment::as_tool(Command command, const User& user) {
  for (auto& argument : command.arguments) {
    if (argument.starts_with(k_scratch)) {
      argument = scratch(user).str() + argument.substr(k_scratch.size());
    }
  }
  const auto set = [&](const Strings& names, const std::string& value) {
    for (const auto& name : names) {
      if (value.empty()) {
        command.unset.push_back(name);
      } else {
        command.environment[name] = value;
      }
    }
  };
  set({"http_proxy", "HTTP_PROXY"}, m_network.http_proxy);
  set({"https_proxy", "HTTPS_PROXY"}, m_network.https_proxy);
  set({"no_proxy", "NO_PROXY"}, m_network.no_proxy);
  set({"all_proxy", "ALL_PROXY", "PYTHONPATH", "PYTHONHOME"}, "");
  if (const auto bundle = ca_file(user)) {
    set({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CONDA_SSL_VERIFY",
         "MAMBA_SSL_VERIFY"},
        bundle->str());
  }
  mirror_git(command);
  const auto credentials = netrc(user);
  set({"NETRC"}, credentials ? credentials->str() : "");
  return command;
}

void ToolEnvironment::pass_on(const std::string& variable) {
  m_passed_on.insert(fold_case(variable));
}

void ToolEnvironment::add_new_variables(Command& command) const {
  const WindowsVariables variables(m_machine);
  const auto now = variables.all();
  std::set<std::string> names = m_passed_on;
  std::vector<std::pair<std::string, std::string>> changed;
  std::ranges::set_symmetric_difference(now, m_first_variables, std::back_inserter(changed));
  for (const auto& variable : changed) {
    names.insert(variable.first);
  }
  for (const auto& own : command.environment) {
    names.erase(fold_case(own.first));
  }
  for (const auto& own : command.unset) {
    names.erase(fold_case(own));
  }
  for (const auto& name : names) {
    if (!now.contains(name)) {
      command.unset.push_back(name);
    } else if (is_path_variable(name)) {
      command.environment["Path"] =
          with_own_folders(now.at(name), m_first_variables, variables.lookup());
    } else {
      command.environment[name] = now.at(name);
    }
  }
}

host::Launch ToolEnvironment::launch(const Command& command, const User& user) const {
  host::Launch launch{command, user};
  add_new_variables(launch.command);
  if (m_events) {
    launch.on_wait = [this] { m_events(ProgramProgress{}); };
  }
  if (m_machine.is_tree()) {
    launch.confinement = {m_machine.root, false, m_shares};
  }
  return launch;
}

CommandResult ToolEnvironment::probe(const Command& command, const User& user,
                                     const std::optional<Path>& as_tmp) const {
  host::Launch looking = launch(command, user);
  looking.command.environment["PYTHONDONTWRITEBYTECODE"] = "1";
  if (looking.confinement) {
    looking.confinement->read_only = true;
    looking.command.environment["TMPDIR"] = as_tmp.value_or(host::k_private_temporary_folder).str();
    if (as_tmp) {
      looking.confinement->shares.push_back({on_this_machine(*as_tmp), Path("/tmp")});
    }
  }
  CommandResult result = m_runner.run(looking);
  if (host::interrupted()) {
    throw Interrupted("interrupted");
  }
  return result;
}

Error failure_of(const std::string& what, const CommandResult& result, std::string hint) {
  constexpr size_t k_last_lines = 15;
  Strings lines = split_lines(result.out + "\n" + result.err);
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  lines.erase(lines.begin(),
              lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), k_last_lines)));
  // Windows's large codes are known by their hexadecimal form.
  const auto code = static_cast<uint32_t>(result.exit_code);
  std::string how = code > UINT16_MAX ? fmt::format("failed with exit code 0x{:08X}", code)
                                      : fmt::format("failed with exit code {}", code);
  how = result.timed_out ? "ran past its time limit" : how;
  if (host::interrupted()) {
    throw Interrupted(Problem{what + " was interrupted", {}, {}, lines});
  }
  return Error(Problem{what + " " + how, std::move(hint), {}, lines});
}

}  // namespace provision
