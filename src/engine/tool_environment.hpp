#pragma once

#include <set>

#include "engine/machine.hpp"
#include "fetch/network.hpp"
#include "host/process.hpp"
#include "util/event.hpp"

namespace provision {

// In a tool's arguments, this stands for its user's scratch folder, which differs from run to run.
inline constexpr std::string_view k_scratch = "$SCRATCH";

// This gives apt, conda and pip a scratch folder and a cache for each user, outside the tree, and
// their network settings. It returns paths as those programs see them. It makes nothing until it is
// used, and removes its scratch folder at the end.
class ToolEnvironment {
 public:
  ToolEnvironment(const Machine& machine, Path cache_directory, Network network,
                  host::CommandRunner& runner = host::system_runner());
  ~ToolEnvironment();
  ToolEnvironment(const ToolEnvironment&) = delete;
  ToolEnvironment& operator=(const ToolEnvironment&) = delete;

  [[nodiscard]] const Machine& machine() const { return m_machine; }
  [[nodiscard]] const Network& network() const { return m_network; }
  [[nodiscard]] host::CommandRunner& runner() const { return m_runner; }

  // From here on, `events` hears of the time that passes while a program runs.
  void report_waits_to(EventSink events) { m_events = std::move(events); }

  // A tool's folders are private, unless this is called first: some tools work under a second user.
  void let_others_pass(const std::string& tool) { m_passable.insert(tool); }
  Path scratch(const User& user, std::string_view folder = "");
  Path cache(const User& user, std::string_view folder);
  Path put(const User& user, std::string_view name, std::string_view content,
           Mode mode = k_private_file_mode);
  // `source` is a file of this machine.
  Path put_copy(const User& user, std::string_view name, const Path& source);
  // Makes a folder for large files. It lies in the cache, and is removed with the scratch folder.
  Path staging(const User& user);
  // This is like cache(), but uses one staging folder, and so lasts only for the run.
  Path passing_cache(const User& user, const std::string& folder);
  // Puts a file of this machine in a staging folder, as a hard link where that is safe.
  Path stage(const User& user, const Path& folder, const std::string& name, const Path& source);
  // Shows a file or folder of this machine to programs inside a tree.
  Path share(const Path& source);
  [[nodiscard]] Path on_this_machine(const Path& seen) const;

  void add_mirror(Mirror mirror) { m_network.mirrors.push_back(std::move(mirror)); }
  // Returns the address that a tool should use for `url`.
  std::string reach(const std::string& url);
  // Reverses reach() for each address in a tool's output, and hides credentials.
  [[nodiscard]] std::string unreach(std::string_view text) const;
  std::optional<Path> ca_file(const User& user);
  std::optional<Path> netrc(const User& user);
  // Adds proxies, certificate authorities and credentials, and replaces k_scratch.
  Command as_tool(Command command, const User& user);

  // Runs a program that only looks. A tree is read-only to it, except for `as_tmp`: a scratch
  // folder that it gets as the tree's /tmp.
  [[nodiscard]] CommandResult probe(const Command& command, const User& user,
                                    const std::optional<Path>& as_tmp = std::nullopt) const;
  // Returns how the command would be started. Only the executor starts programs that write.
  [[nodiscard]] host::Launch launch(const Command& command, const User& user) const;

  // On Windows, programs get this variable as a new terminal would, and not as this process has it.
  // The same goes for any variable that changes during the run.
  void pass_on(const std::string& variable);

  // Returns true the first time that it is asked about `task`.
  bool is_first(const std::string& task) { return m_done.insert(task).second; }

 private:
  Path own_folder(const Path& parent, const User& user, std::string_view folder);
  Path share_as(const Path& source, const std::string& name);
  void add_new_variables(Command& command) const;
  void mirror_git(Command& command) const;

  const Machine& m_machine;
  Path m_cache;
  Network m_network;
  host::CommandRunner& m_runner;
  EventSink m_events;
  host::Files m_files;
  std::optional<Path> m_scratch;
  std::vector<Path> m_stagings;
  std::map<uint32_t, Path> m_passing_caches;  // The key is a user's id.
  std::vector<host::Share> m_shares;
  std::set<std::string> m_passable;
  std::set<std::string> m_done;
  // The registry had these variables when the run began.
  std::map<std::string, std::string> m_first_variables;
  std::set<std::string> m_passed_on;
};

// Returns the folder of this machine in which the scratch folder is made.
Path scratch_parent(const Machine& machine);

// Returns an Error for a program that failed, with the end of its output. If Ctrl-C has stopped it,
// this throws Interrupted instead.
Error failure_of(const std::string& what, const CommandResult& result, std::string hint = {});

}  // namespace provision
