#pragma once

#include <string>
#include <string_view>

#include "util/text.hpp"

namespace provision {

// Returns one word that sh, bash and zsh read back as exactly `text`. No line of the result starts
// with any of `text`, so it cannot pass for a block's marker.
std::string quote_sh(std::string_view text);
std::string quote_fish(std::string_view text);
// Returns the command as a person would type it. It is meant for display.
std::string command_line(const Strings& arguments);

}  // namespace provision
