#include "util/quote.hpp"

namespace provision {
namespace {

bool is_plain(std::string_view text) {
  return is_word(text, "_-./+=,@") && !text.starts_with('=');
}

}  // namespace

std::string quote_sh(std::string_view text) {
  if (is_plain(text)) {
    return std::string(text);
  }
  // No empty '' is left beside another quote: zsh's RC_QUOTES would read it as a quote character.
  std::string word;
  bool quoted = false;
  for (const char c : text) {
    const bool special = c == '\'' || c == '\n';
    if (quoted == special) {
      word += '\'';
      quoted = !quoted;
    }
    word += special ? std::string{'"', c, '"'} : std::string{c};
  }
  return text.empty() ? "\"\"" : word + (quoted ? "'" : "");
}

std::string quote_fish(std::string_view text) {
  if (is_plain(text)) {
    return std::string(text);
  }
  return "'" +
         replace_all(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), "\n", "'\\n'") + "'";
}

std::string command_line(const Strings& arguments) {
  Strings words;
  for (const auto& argument : arguments) {
    words.push_back(is_word(argument, "_-./+=,@:%") ? argument : quote_sh(argument));
  }
  return join(words, " ");
}

namespace {

// Backslashes count as escapes only before a quote, which includes the closing quote.
std::string in_quotes(std::string_view text, std::string_view for_quote) {
  std::string word = "\"";
  size_t backslashes = 0;
  for (const char c : text) {
    if (c == '"') {
      word.append(backslashes, '\\').append(for_quote);
    } else {
      word += c;
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return word.append(backslashes, '\\') + '"';
}

bool needs_quotes(std::string_view text) {
  return text.empty() || text.find_first_of(" \t\n\v\"") != std::string_view::npos;
}

}  // namespace

std::string windows_command_line(const Strings& arguments, size_t verbatim) {
  Strings words;
  for (const auto& argument : arguments) {
    const bool as_it_is = words.size() + verbatim >= arguments.size() || !needs_quotes(argument);
    words.push_back(as_it_is ? argument : in_quotes(argument, R"(\")"));
  }
  return join(words, " ");
}

bool is_batch_file(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.ends_with(".bat") || lower.ends_with(".cmd");
}

std::string quote_batch_argument(std::string_view text) {
  return is_word(text, R"(#$*+-./:?@\_)") ? std::string(text) : in_quotes(text, R"("")");
}

}  // namespace provision
