#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/user.hpp"
#include "util/path.hpp"

namespace provision {

// A program to start. No shell is involved.
struct Command {
  Strings arguments;
  std::map<std::string, std::string> environment;  // These are set on top of what is inherited.
  Strings unset;                                   // These variables are not inherited.
  std::optional<Path> directory;                   // The default is the root folder.
  std::chrono::seconds time_limit = std::chrono::hours(1);
  // On Windows, this many of the last arguments join the command line unquoted.
  size_t verbatim_arguments = 0;
};

struct CommandResult {
  int exit_code = 0;  // It is 128 + N after signal N.
  bool timed_out = false;
  std::string out;
  std::string err;

  [[nodiscard]] bool ok() const { return exit_code == 0 && !timed_out; }
};

}  // namespace provision

namespace provision::host {

// Shares appear here inside a tree. It lies on a private /run, so the tree is not touched.
inline const Path k_share_folder{"/run/provision"};
// Inside a tree, this folder is writable even when the tree is not, and is gone afterwards.
inline const Path k_private_temporary_folder{"/run/tmp"};

// A share shows a file or folder of this machine inside a tree.
struct Share {
  Path source;
  Path target;  // It lies below k_share_folder, or is something that the tree already has.
};

// Runs a program inside a tree, with /proc, /sys, /dev, /run and name resolution that work. The
// mounts are private to the program, and no mount point is made in the tree.
struct Confinement {
  Path root;
  bool read_only = false;  // This applies to the tree, and not to the shares.
  std::vector<Share> shares;
};

struct Launch {
  Command command;
  // The default is this process's user. HOME, USER and LOGNAME always follow a user that is set.
  std::optional<User> user;
  std::optional<Confinement> confinement;
  // This gets each line of both streams as it comes. The result then keeps only their last 64 kB.
  std::function<void(std::string_view)> on_line;
  // This is called many times a second while the program runs.
  std::function<void()> on_wait;
  // This is called twice a second, with the bytes that the program and its descendants have written
  // to disk since the last call. It always gets 0 where the system does not count them.
  std::function<void(uint64_t)> on_written;
  // It is false for dpkg, which neither Ctrl-C nor a time limit may stop half-way.
  bool may_be_stopped = true;
  // This long after the request to stop, the program is killed with all that it started.
  std::chrono::milliseconds grace = std::chrono::seconds(5);
};

// Waits for the program, which has no standard input and no terminal. It is searched for on the
// PATH that it will get. Throws an Error if it cannot be started.
CommandResult run(const Launch& launch);

// The engine runs its programs through this interface.
class CommandRunner {
 public:
  virtual ~CommandRunner() = default;
  [[nodiscard]] virtual CommandResult run(const Launch& launch) = 0;
};

// Returns the runner that starts real programs, with run().
CommandRunner& system_runner();

// From here on, Ctrl-C, SIGTERM and SIGHUP only set a flag, and stop programs that allow it. A
// reader of the output that goes away, as `head` does, no longer ends the process.
void catch_interrupts();
bool interrupted();
// Returns early when interrupted.
void pause_for(std::chrono::milliseconds time);

}  // namespace provision::host
