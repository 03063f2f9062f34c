#include "packages/pip/settings.hpp"

#include <fmt/core.h>

#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

// `pip config list` prints values as Python does, and the file takes further lines indented.
std::string setting_value(std::string_view literal) {
  std::string value;
  for (size_t i = 1; i + 1 < literal.size(); ++i) {
    const bool is_escape = literal[i] == '\\';
    i += is_escape ? 1 : 0;
    value += is_escape && literal[i] == 'n' ? std::string("\n  ") : std::string(1, literal[i]);
  }
  return value;
}

// Returns the listed settings with the destinations left blank, or nothing if they name none.
std::string without_destinations(const std::string& listing) {
  const Strings destinations{"target", "prefix", "root"};
  std::map<std::string, std::string> sections;
  bool has_one = false;
  for (const auto& line : split_lines(listing)) {
    const size_t dot = line.find('.');
    const size_t equals = line.find('=');
    if (line.starts_with(':') || equals == std::string::npos || dot > equals) {
      continue;
    }
    const std::string key = line.substr(dot + 1, equals - dot - 1);
    const bool is_destination = includes(destinations, key);
    has_one = has_one || is_destination;
    sections[line.substr(0, dot)] +=
        fmt::format("{} = {}\n", key, is_destination ? "" : setting_value(line.substr(equals + 1)));
  }
  std::string text;
  for (const auto& [name, settings] : sections) {
    text += fmt::format("[{}]\n{}", name, settings);
  }
  return has_one ? text : "";
}

}  // namespace

void ignore_other_destinations(Command& command, const User& user, ToolEnvironment& tools) {
  append(command.unset, {"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"});
  const std::string python = command.arguments.front();
  const std::string name = fmt::format("pip-{}-{}.conf", user.uid, Sha256::of(python).hex());
  if (tools.is_first(name)) {
    Command question = command;
    question.arguments = {python, "-m", "pip", "config", "list"};
    const CommandResult result = tools.probe(question, user);
    if (contains(result.err, "No module named pip")) {
      throw Error(tools.machine().shown(Path(python)) + " has no pip",
                  fmt::format("add pip to its conda environment's packages, or run: {}",
                              command_line({python, "-m", "ensurepip"})));
    }
    if (const std::string settings = without_destinations(result.out); !settings.empty()) {
      tools.put(user, name, settings);
    }
  }
  if (const Path file = tools.scratch(user) / name;
      host::Files().inspect(tools.on_this_machine(file)).exists()) {
    command.environment["PIP_CONFIG_FILE"] = file.str();
  }
}

void move_credentials_to_variables(Command& command) {
  for (const auto& [flag, variable] : {std::pair{"--index-url", "PIP_INDEX_URL"},
                                       std::pair{"--extra-index-url", "PIP_EXTRA_INDEX_URL"},
                                       std::pair{"--find-links", "PIP_FIND_LINKS"}}) {
    Strings kept;
    Strings moved;
    for (const auto& argument : command.arguments) {
      if (!kept.empty() && kept.back() == flag && redact(argument) != argument) {
        kept.pop_back();
        moved.push_back(argument);
      } else {
        kept.push_back(argument);
      }
    }
    if (!moved.empty()) {
      command.arguments = kept;
      command.environment[variable] = join(moved, " ");
    }
  }
}

}  // namespace provision
