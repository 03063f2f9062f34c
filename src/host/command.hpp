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
  std::map<std::string, std::string> environment;  // Set on top of what is inherited.
  Strings unset;                                   // Not inherited.
  std::optional<Path> directory;                   // The root folder if unset.
  std::chrono::seconds time_limit = std::chrono::hours(1);
  // On Windows, so many of the last arguments join the command line as they are, unquoted.
  size_t verbatim_arguments = 0;
};

struct CommandResult {
  int exit_code = 0;  // 128 + N after signal N.
  bool timed_out = false;
  std::string out;
  std::string err;

  [[nodiscard]] bool ok() const { return exit_code == 0 && !timed_out; }
};

}  // namespace provision
