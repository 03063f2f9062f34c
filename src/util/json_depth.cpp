#include "util/json_depth.hpp"

namespace provision {

bool is_shallow_json(std::string_view text) {
  constexpr size_t k_deepest = 64;
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size() && depth <= k_deepest; ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  return depth <= k_deepest;
}

}  // namespace provision
