#pragma once

#include <string_view>

namespace provision {

// The JSON library copies and prints by recursion, so deep nesting would overflow the stack. Ask
// this before parsing what is copied or printed. No real document comes near the limit.
bool is_shallow_json(std::string_view text);

// What is not JSON, or is too deep, gives a value that is no object and no list. A template, to
// spare this header the library's.
template <typename Json>
Json parse_leniently(std::string_view text) {
  return is_shallow_json(text) ? Json::parse(text, nullptr, false) : Json();
}

}  // namespace provision
