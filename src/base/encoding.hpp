#pragma once

#include <string>
#include <string_view>

namespace provision {

// A file that a person saved, as UTF-8 with LF line ends and no byte order mark. UTF-16 is known
// by its mark. Throws an Error that gives the line for any other encoding.
std::string decode_text(const std::string& file_name, std::string_view bytes);

}  // namespace provision
