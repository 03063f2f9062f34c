#include "util/versions/dotted.hpp"

#include "util/text.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions::dotted {
namespace {

std::string_view take_number(std::string_view& text) {
  const std::string_view number = take_until(text, ".");
  take(text, ".");
  return number;
}

}  // namespace

bool is_valid(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos &&
         text.front() != '.' && text.back() != '.' && !contains(text, "..");
}

std::weak_ordering compare(std::string_view a, std::string_view b) {
  auto order = std::weak_ordering::equivalent;
  while (std::is_eq(order) && !(a.empty() && b.empty())) {
    order = compare_numbers(take_number(a), take_number(b));
  }
  return order;
}

std::weak_ordering compare_with_series(std::string_view version, std::string_view series) {
  auto order = std::weak_ordering::equivalent;
  while (std::is_eq(order) && !series.empty()) {
    order = compare_numbers(take_number(version), take_number(series));
  }
  return order;
}

}  // namespace provision::versions::dotted
