#pragma once

#include <compare>
#include <string_view>

#include "util/error.hpp"
#include "util/text.hpp"

// The version parsers share these functions. Each `take` removes what it returns from `text`.
namespace provision::versions {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_blank(char c) {
  return c == ' ';
}

constexpr bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

template <typename Predicate>
constexpr std::string_view take_while(std::string_view& text, Predicate wanted) {
  size_t length = 0;
  while (length < text.size() && wanted(text[length])) {
    ++length;
  }
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

constexpr std::string_view take_until(std::string_view& text, std::string_view stops) {
  return take_while(text, [&](char c) { return stops.find(c) == std::string_view::npos; });
}

constexpr bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

// The numbers may have any length, since dates and commit times overflow integers. An empty one is
// zero.
constexpr std::weak_ordering compare_numbers(std::string_view a, std::string_view b) {
  const auto is_zero = [](char c) { return c == '0'; };
  take_while(a, is_zero);
  take_while(b, is_zero);
  return a.size() == b.size() ? a <=> b : a.size() <=> b.size();
}

// A package specification is handed to conda or pip as it was written. Throws an Error, whose
// message is the reason alone, if they could take it for more than one package.
inline void require_plain_argument(std::string_view text) {
  if (contains(text, "\t") || printable(text) != text) {
    throw Error("it holds a control character");
  }
  if (trim(text).starts_with('-')) {
    throw Error("it starts with '-', like an option");
  }
}

}  // namespace provision::versions
