#pragma once

#include <set>

#include "engine/machine.hpp"
#include "fetch/network.hpp"
#include "host/process.hpp"

namespace provision {

// In a tool's arguments, stands for its user's scratch folder, so that plans do not differ by it.
inline constexpr std::string_view k_scratch = "$SCRATCH";

// Where apt, conda and pip work: a scratch folder and a cache for each user, outside the tree,
// and the way to the network. Paths that it returns are as those programs see them. It makes
// nothing until it is used, and removes its scratch.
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

  Path scratch(const User& user, std::string_view folder = "");
  Path cache(const User& user, std::string_view folder);
  Path put(const User& user, std::string_view name, std::string_view content,
           Mode mode = k_private_file_mode);
  // `source` is a file of this machine.
  Path put_copy(const User& user, std::string_view name, const Path& source);
  // A new folder for large files, which lies in the cache and is removed like scratch.
  Path staging(const User& user);
  // Like cache(), but in one such folder for the whole run.
  Path passing_cache(const User& user, const std::string& folder);
  // Puts a file of this machine in such a folder, as a hard link where that is safe.
  Path stage(const User& user, const Path& folder, const std::string& name, const Path& source);
  // Shows a file or folder of this machine to programs inside a tree.
  Path share(const Path& source);
  [[nodiscard]] Path on_this_machine(const Path& seen) const;

  void add_mirror(Mirror mirror) { m_network.mirrors.push_back(std::move(mirror)); }
  // The address that a tool should use.
  std::string reach(const std::string& url);
  // The reverse, for each address in what a tool has written. Credentials are hidden.
  [[nodiscard]] std::string unreach(std::string_view text) const;
  std::optional<Path> ca_file(const User& user);
  std::optional<Path> netrc(const User& user);
  // Adds proxies, authorities and credentials, and puts in k_scratch.
  Command as_tool(Command command, const User& user);

  // Runs a program that only looks. A tree is read-only to it, but for `as_tmp`: a scratch folder
  // that it gets as the tree's /tmp.
  [[nodiscard]] CommandResult probe(const Command& command, const User& user,
                                    const std::optional<Path>& as_tmp = std::nullopt) const;
  // How it would start. Only the executor starts programs that write.
  [[nodiscard]] host::Launch launch(const Command& command, const User& user) const;

  // On Windows, programs get this variable as a new terminal would, and not as this process has it.
  // So do they any that changes during the run.
  void pass_on(const std::string& variable);

  // True the first time that it is asked about `task`.
  bool is_first(const std::string& task) { return m_done.insert(task).second; }

 private:
  Path own_folder(const Path& parent, const User& user, std::string_view folder);
  Path share_as(const Path& source, const std::string& name);
  void add_new_variables(Command& command) const;

  const Machine& m_machine;
  Path m_cache;
  Network m_network;
  host::CommandRunner& m_runner;
  host::Files m_files;
  std::optional<Path> m_scratch;
  std::vector<Path> m_stagings;
  std::map<uint32_t, Path> m_passing_caches;  // By user.
  std::vector<host::Share> m_shares;
  std::set<std::string> m_done;
  std::map<std::string, std::string> m_first_variables;  // The registry's, as the run began.
  std::set<std::string> m_passed_on;
};

// The folder of this machine in which the scratch folder is made.
Path scratch_parent(const Machine& machine);

// An Error for a program that failed, with its last words. If Ctrl-C has stopped it, this throws
// Interrupted instead.
Error failure_of(const std::string& what, const CommandResult& result, std::string hint = {});

}  // namespace provision
