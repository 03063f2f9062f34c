#pragma once

#include "util/text.hpp"

// The commands and their flags, from which the help, the man page and completion are made.
namespace provision::cli {

enum class Argument { none, recipe_or_none, recipe, run, file, shell, command };

struct CommandUsage {
  const char* name;
  const char* description;
  Argument argument;
  std::string flags;  // Those that bear on it, beside the common ones.
  std::vector<std::pair<const char*, const char*>> examples;  // Each with what it does.
};

struct FlagUsage {
  std::string name;
  std::string letter;  // "-y"; empty if it has none.
  std::string form;    // Of its value; empty if it takes none.
  std::string help;
  Strings choices;
};

const std::vector<CommandUsage>& commands();
// Null if there is none of that name.
const CommandUsage* find_command(std::string_view name);
Strings command_names();
// A hint for a word that is no command.
std::string suggest_command(const std::string& word);
const char* argument_form(Argument argument);  // "[RECIPE]"
// Those that every command takes.
const Strings& common_flags();
const Strings& completed_shells();

}  // namespace provision::cli
