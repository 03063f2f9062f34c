#include "util/versions/deb.hpp"

#include "util/text.hpp"
#include "util/versions/rpm.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions::deb {
namespace {

constexpr uint64_t k_largest_epoch = INT32_MAX;

// A tilde sorts first, then the end of the text, then letters, then all other marks.
int weight_at(std::string_view text, size_t index) {
  if (index >= text.size()) {
    return 0;
  }
  const char c = text[index];
  if (c == '~') {
    return -1;
  }
  return is_letter(c) ? c : c + 256;
}

std::weak_ordering compare_words(std::string_view a, std::string_view b) {
  auto order = std::weak_ordering::equivalent;
  for (size_t i = 0; std::is_eq(order) && i < std::max(a.size(), b.size()); ++i) {
    order = weight_at(a, i) <=> weight_at(b, i);
  }
  return order;
}

std::weak_ordering compare_parts(std::string_view a, std::string_view b) {
  const auto is_not_digit = [](char c) { return !is_digit(c); };
  auto order = std::weak_ordering::equivalent;
  while (std::is_eq(order) && !(a.empty() && b.empty())) {
    order = compare_words(take_while(a, is_not_digit), take_while(b, is_not_digit));
    if (std::is_eq(order)) {
      order = compare_numbers(take_while(a, is_digit), take_while(b, is_digit));
    }
  }
  return order;
}

}  // namespace

bool is_valid(std::string_view text) {
  const Evr parts(text);
  const auto epoch = parse_number(parts.epoch.value_or("0"));
  return epoch && *epoch <= k_largest_epoch && is_word(parts.version, ".+~-:") &&
         is_digit(parts.version[0]) && is_word(parts.release.value_or("0"), ".+~");
}

std::weak_ordering compare(std::string_view a, std::string_view b) {
  const Evr left(a);
  const Evr right(b);
  auto order = compare_numbers(left.epoch.value_or(""), right.epoch.value_or(""));
  if (std::is_eq(order)) {
    order = compare_parts(left.version, right.version);
  }
  if (std::is_eq(order)) {
    order = compare_parts(left.release.value_or(""), right.release.value_or(""));
  }
  return order;
}

}  // namespace provision::versions::deb
