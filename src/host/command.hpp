#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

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
