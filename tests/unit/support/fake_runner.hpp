#pragma once

#include <map>

#include "host/process.hpp"
#include "util/error.hpp"

namespace provision {

// Runs functions in place of programs, and keeps a record of what it ran.
class FakeRunner final : public host::CommandRunner {
 public:
  using Program = std::function<CommandResult(const host::Launch&)>;

  std::map<std::string, Program> programs;  // The key is a command's first argument.
  Strings history;                          // Each entry is a command's arguments, with spaces.

  CommandResult run(const host::Launch& launch) override {
    const Strings& arguments = launch.command.arguments;
    const auto program = programs.find(arguments.at(0));
    if (program == programs.end()) {
      throw Error("cannot start " + arguments[0] + ": there is no such program");
    }
    history.push_back(join(arguments, " "));
    CommandResult result = program->second(launch);
    for (const auto& line : launch.on_line ? split_lines(result.out + result.err) : Strings{}) {
      launch.on_line(line);
    }
    return result;
  }
};

}  // namespace provision
