#pragma once

#include <string>
#include <string_view>

#include "util/text.hpp"

namespace provision {

// On Windows a program gets one line, and splits it itself. This is the line that the C runtime
// splits into `arguments`. The last `verbatim` ones are for a program with rules of its own.
std::string windows_command_line(const Strings& arguments, size_t verbatim = 0);

bool is_batch_file(std::string_view name);
// Returns one word in which cmd sees no operator. It still expands %NAME% there.
std::string quote_batch_argument(std::string_view text);

}  // namespace provision
