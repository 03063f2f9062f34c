#pragma once

#include <string>

#include "recipe/value.hpp"

namespace provision::recipe {

// An extent is the size of the YAML read so far, with its aliases expanded.
struct Extent {
  size_t values = 0;
  size_t bytes = 0;
};

// Throws an Error for text that is not YAML. A repeated key goes to `problems`.
Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems);
// This form is for several files that share the limits. It adds to `so_far`.
Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems,
                 Extent& so_far);

std::string to_yaml(const Value& value);

}  // namespace provision::recipe
