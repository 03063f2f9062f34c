#include "util/versions/pep508_marker.hpp"

#include <fmt/core.h>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/versions/pep440.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions {
namespace {

std::string_view take_word(std::string_view& text) {
  take_while(text, is_blank);
  return take_while(text,
                    [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; });
}

std::optional<std::string> take_value(std::string_view& text, const MarkerValues& values) {
  static const Strings k_variables = split_words(
      "extra implementation_name implementation_version os_name platform_machine "
      "platform_python_implementation platform_release platform_system platform_version "
      "python_full_version python_implementation python_version sys_platform");
  take_while(text, is_blank);
  for (const std::string_view quote : {"'", "\""}) {
    if (take(text, quote)) {
      const std::string_view value = take_until(text, quote);
      if (!take(text, quote)) {
        throw Error("a quote in its marker is not closed");
      }
      return std::string(value);
    }
  }
  const std::string word(take_word(text));
  if (word.empty()) {
    throw Error("its marker lacks a variable or a quoted value");
  }
  // Old packages write sys.platform.
  const std::string name = replace_all(word, ".", "_");
  if (!includes(k_variables, name)) {
    throw Error(fmt::format("'{}' is neither a marker variable nor in quotes", word),
                suggest(word, k_variables));
  }
  return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
}

std::string_view take_operator(std::string_view& text) {
  take_while(text, is_blank);
  for (const std::string_view sign : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
    if (take(text, sign)) {
      return sign;
    }
  }
  const std::string_view word = take_word(text);
  if ((word == "not" ? take_word(text) : word) != "in") {
    throw Error("its marker lacks an operator");
  }
  return word;
}

// Two versions compare as versions, and anything else as text.
bool compare(const std::string& left, std::string_view sign, const std::string& right) {
  if (sign == "in" || sign == "not") {
    return contains(right, left) == (sign == "in");
  }
  if (const std::string specifier = std::string(sign) + right;
      pep440::is_valid(left) && pep440::is_valid_specifier(specifier)) {
    return pep440::satisfies(left, specifier);
  }
  if (left == right) {
    return sign != "!=" && sign.ends_with('=');
  }
  return sign == "!=" || sign.starts_with(left < right ? '<' : '>');
}

// In this order, `and` is the lesser of two and `or` the greater.
enum class Truth { no, unknown, yes };

Truth take_comparison(std::string_view& text, const MarkerValues& values) {
  bool names_extra = false;
  const auto take_side = [&] {
    take_while(text, is_blank);
    names_extra = names_extra || text.starts_with("extra");
    return take_value(text, values);
  };
  auto left = take_side();
  const std::string_view sign = take_operator(text);
  auto right = take_side();
  if (!left || !right) {
    return Truth::unknown;
  }
  if (names_extra) {
    left = normalize_python_name(*left);
    right = normalize_python_name(*right);
  }
  return compare(*left, sign, *right) ? Truth::yes : Truth::no;
}

// A group holds the result so far inside one pair of parentheses.
struct Group {
  Truth before_or = Truth::no;
  Truth since_or = Truth::yes;

  void add(Truth truth) { since_or = std::min(since_or, truth); }
  [[nodiscard]] Truth truth() const { return std::max(before_or, since_or); }
};

size_t take_parentheses(std::string_view& text, char mark) {
  return std::ranges::count(take_while(text, [&](char c) { return c == mark || c == ' '; }), mark);
}

}  // namespace

std::optional<bool> evaluate_marker(std::string_view text, const MarkerValues& values) {
  std::vector<Group> open(1);
  while (true) {
    open.resize(open.size() + take_parentheses(text, '('));
    open.back().add(take_comparison(text, values));
    size_t closing = take_parentheses(text, ')');
    for (; closing > 0 && open.size() > 1; --closing) {
      const Truth inner = open.back().truth();
      open.pop_back();
      open.back().add(inner);
    }
    if (closing > 0 || (text.empty() && open.size() > 1)) {
      throw Error("the parentheses of its marker do not pair up");
    }
    if (text.empty()) {
      const Truth truth = open.back().truth();
      return truth == Truth::unknown ? std::nullopt : std::optional(truth == Truth::yes);
    }
    if (const std::string_view word = take_word(text); word == "or") {
      open.back() = {open.back().truth()};
    } else if (word != "and") {
      throw Error("its marker lacks an 'and' or an 'or'");
    }
  }
}

}  // namespace provision::versions
