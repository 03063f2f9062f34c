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

}  // namespace provision
