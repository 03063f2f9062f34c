#pragma once

#include <string>

#include "model/value.hpp"

namespace provision::recipe {

// Throws an Error for text that is not YAML. A repeated key goes to `problems`.
Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems);

std::string to_yaml(const Value& value);

}  // namespace provision::recipe
