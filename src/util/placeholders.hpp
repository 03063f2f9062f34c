#pragma once

#include <map>
#include <string>
#include <string_view>

namespace provision {

using Placeholders = std::map<std::string, std::string>;

// Replaces each <name> in a text of the catalog with its value. Unknown names stay as they are.
// A value is not searched again, since it may be a file's content with brackets of its own.
std::string fill_placeholders(std::string_view text, const Placeholders& values, char open = '<',
                              char close = '>');

}  // namespace provision
