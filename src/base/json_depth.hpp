#pragma once

#include <string_view>

namespace provision {

// The JSON library copies and prints by recursion, so deep nesting would overflow the stack. Ask
// this before parsing what is copied or printed. No real document comes near the limit.
bool is_shallow_json(std::string_view text);

}  // namespace provision
