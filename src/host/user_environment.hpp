#pragma once

#include <map>

#include "host/file_view.hpp"
#include "host/process.hpp"

namespace provision::host {

// The variables that programs get when a user starts them.
struct UserEnvironment {
  User user;
  std::map<std::string, std::string> variables;
  std::string caveat;  // This says why they may differ from what the user sees, if they may.

  [[nodiscard]] std::string value(const std::string& name) const;
  // Adds folders to a variable such as PATH.
  void prepend(const std::string& name, const Strings& folders);
  void append(const std::string& name, const Strings& folders);
  // Returns a name by which that user can start this program.
  [[nodiscard]] std::string own_program() const;
  // The program will run as that user, with these variables and no others.
  [[nodiscard]] Launch launch(Strings arguments, std::chrono::seconds time_limit) const;
};

// Returns this process's own variables.
UserEnvironment own_environment(const User& self);
// Returns the variables of a new terminal of `user`: their shell reads its start-up files, and then
// the conda environment at `conda_prefix`, if any, is activated. Trouble with the shell becomes the
// caveat.
UserEnvironment terminal_environment(const User& user, const std::optional<Path>& conda_prefix);

// Returns the variables that activation sets before it runs an environment's scripts. Those of
// `conda env config vars` win over those of its packages.
std::map<std::string, std::string> conda_variables(const FileView& files, const Path& prefix);

}  // namespace provision::host
