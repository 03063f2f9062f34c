#include "util/assignments.hpp"

#include <array>

#include "util/text.hpp"
#include "util/versions/scan.hpp"

namespace provision {
namespace {

// "X-apiKey" gives x, api and key.
Strings words_of_name(std::string_view name) {
  Strings words{""};
  bool follows_lower_case = false;
  for (const char c : name) {
    if (!versions::is_letter(c) || (follows_lower_case && c <= 'Z')) {
      words.emplace_back();
    }
    if (versions::is_letter(c)) {
      words.back() += to_lower({&c, 1});
    }
    follows_lower_case = c >= 'a' && c <= 'z';
  }
  return words;
}

bool is_name_character(char c) {
  return versions::is_letter(c) || versions::is_digit(c) || c == '_' || c == '-';
}

bool has_token_form(std::string_view word) {
  constexpr size_t k_shortest_token = 16;
  constexpr std::array k_starts{"hf_",   "ghp_",  "gho_", "ghs_", "github_pat_", "glpat-",
                                "xoxb-", "xoxp-", "sk-",  "AKIA", "pypi-",       "nvapi-"};
  return word.size() >= k_shortest_token && word.find_first_of("0123456789") < word.size() &&
         std::ranges::any_of(k_starts, [&](const char* start) { return word.starts_with(start); });
}

// A command that fetches the value, or the path of a file that holds it, is not itself a secret.
bool may_be_secret(std::string_view value) {
  versions::take_while(value, [](char c) { return c == '"' || c == '\''; });
  return !value.empty() && !value.starts_with("$(") && !value.starts_with('`') &&
         !value.starts_with("~/") && !value.starts_with("/etc/") &&
         !is_reference(value.substr(0, value.find_first_of("\"'/")));
}

}  // namespace

bool names_secret(std::string_view name) {
  constexpr auto k_words = std::to_array<std::string_view>(
      {"auth", "authorization", "hmac", "jwt", "key", "pass", "pwd", "sig", "sessionid"});
  // These count at the end of a word too, as in PGPASSWORD, since no harmless word ends with them.
  constexpr std::array k_endings{"token",       "secret",    "password",  "passwd",
                                 "passphrase",  "passcode",  "signature", "credential",
                                 "credentials", "apikey",    "accesskey", "authkey",
                                 "secretkey",   "privatekey"};
  return std::ranges::any_of(words_of_name(name), [&](const std::string& word) {
    return includes(k_words, word) ||
           std::ranges::any_of(k_endings, [&](const char* end) { return word.ends_with(end); });
  });
}

bool is_reference(std::string_view value) {
  if (value.starts_with("${") && value.ends_with('}')) {
    return is_word(value.substr(2), "_-{} ");
  }
  return versions::take(value, "$") && is_word(value, "_") && versions::is_letter(value[0]) &&
         std::ranges::none_of(value, [](char c) { return c >= 'a'; });
}

std::string hide_assigned_secret(std::string_view line) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  for (std::string_view rest = line; !rest.empty();) {
    versions::take_while(rest, [](char c) { return !is_name_character(c); });
    const size_t start = line.size() - rest.size();
    const std::string_view word = versions::take_while(rest, is_name_character);
    if (has_token_form(word)) {
      return std::string(line.substr(0, start)) + "***";
    }
    versions::take_while(rest, [](char c) { return c == '"' || c == '\''; });
    const bool has_blank = !versions::take_while(rest, is_blank).empty();
    // A netrc, fish's `set` and csh's `setenv` put only a blank between the name and the value.
    const bool assigns = versions::take(rest, "=") || versions::take(rest, ": ") ||
                         versions::take(rest, ":\"") ||
                         (has_blank && (word == "password" || contains(word, "_")));
    versions::take_while(rest, is_blank);
    if (assigns && names_secret(word) && may_be_secret(rest)) {
      return std::string(line.substr(0, line.size() - rest.size())) + "***";
    }
  }
  return std::string(line);
}

}  // namespace provision
