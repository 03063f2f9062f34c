#pragma once

#include <string>
#include <string_view>

namespace provision {

// A file that a person saved, as UTF-8 with LF line ends and no byte order mark. UTF-16 is known
// by its mark. Throws an Error that gives the line for any other encoding.
std::string decode_text(const std::string& file_name, std::string_view bytes);

// Names a character of `text` that word processors and web pages put in place of a plain
// one, and that is easily taken for it. Empty if there is none.
std::string lookalike_in(std::string_view text);

}  // namespace provision
