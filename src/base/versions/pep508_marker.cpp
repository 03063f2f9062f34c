#include "base/versions/pep508_marker.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/versions/scan.hpp"

namespace provision::versions {
namespace {

std::string_view take_word(std::string_view& text) {
  take_while(text, is_blank);
  return take_while(text,
                    [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; });
}

void take_value(std::string_view& text) {
  static const Strings k_variables = split_words(
      "extra implementation_name implementation_version os_name platform_machine "
      "platform_python_implementation platform_release platform_system platform_version "
      "python_full_version python_implementation python_version sys_platform");
  take_while(text, is_blank);
  for (const std::string_view quote : {"'", "\""}) {
    if (take(text, quote)) {
      take_until(text, quote);
      if (!take(text, quote)) {
        throw Error("a quote in its marker is not closed");
      }
      return;
    }
  }
  const std::string word(take_word(text));
  if (word.empty()) {
    throw Error("its marker lacks a variable or a quoted value");
  }
  // Old packages write sys.platform.
  if (!includes(k_variables, replace_all(word, ".", "_"))) {
    throw Error(fmt::format("'{}' is neither a marker variable nor in quotes", word),
                suggest(word, k_variables));
  }
}

void take_operator(std::string_view& text) {
  take_while(text, is_blank);
  for (const std::string_view sign : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
    if (take(text, sign)) {
      return;
    }
  }
  const std::string_view word = take_word(text);
  if ((word == "not" ? take_word(text) : word) != "in") {
    throw Error("its marker lacks an operator");
  }
}

ptrdiff_t take_parentheses(std::string_view& text, char mark) {
  return std::ranges::count(take_while(text, [&](char c) { return c == mark || c == ' '; }), mark);
}

}  // namespace

void require_valid_marker(std::string_view text) {
  ptrdiff_t depth = 0;
  while (true) {
    depth += take_parentheses(text, '(');
    take_value(text);
    take_operator(text);
    take_value(text);
    depth -= take_parentheses(text, ')');
    if (depth < 0 || text.empty()) {
      break;
    }
    if (const std::string_view word = take_word(text); word != "and" && word != "or") {
      throw Error("its marker lacks an 'and' or an 'or'");
    }
  }
  if (depth != 0) {
    throw Error("the parentheses of its marker do not pair up");
  }
}

}  // namespace provision::versions
