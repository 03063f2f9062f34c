#pragma once

#include "app/workspace.hpp"
#include "cli/command.hpp"

// What to do next.
namespace provision::cli {

// That of `doctor --fix`.
inline constexpr const char* k_fixing_recipe = "doctor-fix";

// Another command, in backquotes, with the flags of this one that choose the stack, the machine and
// the way to the network.
std::string command_for(const std::string& name, const Options& options, const Strings& flags = {});

// A warning, if verification is bound to fail for want of a card.
Lines no_card_text(const Project& project);

// On standard error, unless the output is for a program.
void advise(const std::string& text, const Options& options, Console& console);

}  // namespace provision::cli
