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

// On Windows a program gets one line, and splits it itself. This is the line that the C runtime
// splits into `arguments`. The last `verbatim` ones are for a program with rules of its own.
std::string windows_command_line(const Strings& arguments, size_t verbatim = 0);

bool is_batch_file(std::string_view name);
// Returns one word in which cmd sees no operator. It still expands %NAME% there.
std::string quote_batch_argument(std::string_view text);

}  // namespace provision
