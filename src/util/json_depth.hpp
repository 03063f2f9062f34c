#pragma once

#include <string_view>

namespace provision {

// The JSON library copies and prints by recursion, so deep nesting would overflow the stack. Ask
// this before parsing what is copied or printed. No real document comes near the limit.
bool is_shallow_json(std::string_view text);

// Text that is not JSON, or is too deep, gives a value that is neither an object nor a list. This
// is a template so that the header need not include the JSON library.
template <typename Json>
Json parse_leniently(std::string_view text) {
  return is_shallow_json(text) ? Json::parse(text, nullptr, false) : Json();
}

}  // namespace provision
