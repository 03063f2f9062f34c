#pragma once

#include <string>

#include "recipe/value.hpp"

namespace provision::recipe {

// What YAML has come to, with its aliases written out.
struct Extent {
  size_t values = 0;
  size_t bytes = 0;
};

// Throws an Error for text that is not YAML. A repeated key goes to `problems`.
Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems);
// For several files that share the limits. Adds to `so_far`.
Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems,
                 Extent& so_far);

std::string to_yaml(const Value& value);

}  // namespace provision::recipe
