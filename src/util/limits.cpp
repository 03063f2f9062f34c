#include "util/limits.hpp"

#include <fmt/core.h>

#include "util/text.hpp"

namespace provision {
namespace {

std::string with_commas(uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

}  // namespace

void Limit::require(uint64_t amount, std::string_view subject, const Position& position) const {
  if (amount > most) {
    const std::string bound =
        unit.empty() ? format_size(most) : fmt::format("{} {}", with_commas(most), unit);
    throw Error(fmt::format("{} is past the limit of {}", subject, bound), std::string(hint),
                position);
  }
}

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
