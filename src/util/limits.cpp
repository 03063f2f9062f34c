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

}  // namespace provision
