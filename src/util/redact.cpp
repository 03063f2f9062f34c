#include "util/redact.hpp"

#include <array>

#include "util/assignments.hpp"
#include "util/text.hpp"
#include "util/versions/scan.hpp"

namespace provision {
namespace {

using versions::take_until;

constexpr size_t k_none = std::string_view::npos;
constexpr std::string_view k_scheme_end = "://";
constexpr std::string_view k_address_end = " \t\r\n\"<>";
// A sentence may put these characters after an address.
constexpr std::string_view k_punctuation = "'`).,:;";

// All the views point into one text.
using Views = std::vector<std::string_view>;

std::string stars(std::string_view /*credential*/) {
  return "***";
}

Views pieces_of(std::string_view text, char separator) {
  Views pieces;
  for (size_t end = 0; (end = text.find(separator)) != k_none; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

// What follows the '@' in "pkg@1.2.3" and "code.git@main" is no host name.
bool is_host_name(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const Views labels = pieces_of(name, '.');
  const bool is_numeric = labels.size() == 4 && std::ranges::all_of(labels, versions::is_number);
  const bool is_domain = labels.size() > 1 && labels.back().size() > 1 &&
                         std::ranges::all_of(labels.back(), versions::is_letter);
  return is_word(name, ".-_") && (is_numeric || is_domain || name == "localhost" || name != text);
}

// Finds the '@' that ends the user and password, in an address without its scheme.
size_t end_of_login(std::string_view address) {
  const std::string_view authority = address.substr(0, address.find_first_of("/?#"));
  if (contains(authority, "@")) {
    return authority.rfind('@');
  }
  // A bare '/' or '#' in a password makes the address malformed, and an error message then quotes
  // it.
  const size_t colon = authority.find(':');
  const size_t at = address.rfind('@');
  if (colon == k_none || at == k_none || authority.starts_with('[') ||
      is_reference(authority.substr(colon + 1))) {
    return k_none;
  }
  if (!parse_number(authority.substr(colon + 1))) {
    return at;
  }
  // "me:123/abc@host.example" reads as the host "me" at port 123.
  std::string_view after = address.substr(at + 1);
  const std::string_view between = address.substr(authority.size(), at - authority.size());
  const bool is_in_query = between.find('=', between.find('?')) != k_none;
  // A user's name may have a dot too, but a host's is more likely before a longer path.
  const bool is_path = between.ends_with('/') ||
                       (is_host_name(authority.substr(0, colon)) && between.find('/', 1) != k_none);
  const bool is_login = !is_path && !is_in_query && is_host_name(take_until(after, "/?#"));
  return is_login ? at : k_none;
}

// A web server takes a token in place of a user, but "ssh://git@" only names one.
bool is_secret_login(std::string_view login, bool is_web) {
  const size_t colon = login.find(':');
  return colon == k_none ? is_web && !is_reference(login) : !is_reference(login.substr(colon + 1));
}

bool is_of_conda(std::string_view part) {
  constexpr std::array k_signs{"conda", "mamba", "noarch", "linux-64", "linux-aarch64", "win-64"};
  return std::ranges::any_of(k_signs, [&](const char* sign) { return contains(part, sign); });
}

// Forums have /t/TITLE/NUMBER, and archives keep names that start with that letter in a folder t.
bool is_token_at(const Views& parts, size_t i, bool is_channel) {
  const std::string_view word = parts[i];
  if (parts[i - 1] != "t" || !is_word(word, "-_*")) {
    return false;
  }
  if (is_channel_token(word) || word.find_first_not_of('*') == k_none) {
    return true;
  }
  const bool is_topic =
      versions::is_number(word) || (i + 1 < parts.size() && versions::is_number(parts[i + 1]));
  const bool is_in_archive = parts[i - 2] == "source" || (i > 3 && parts[i - 3] == "pool") ||
                             (i > 4 && parts[i - 4] == "pool" && parts[i - 3] == "updates");
  const bool is_plain_words =
      std::ranges::all_of(word, [](char c) { return c >= 'a' || c == '-' || c == '_'; });
  return !is_topic && !is_in_archive && (is_channel || !is_plain_words);
}

// `path` starts with its host.
Views tokens_in(std::string_view path) {
  const Views parts = pieces_of(path.starts_with('/') ? "" : path, '/');
  const bool is_channel = is_of_conda(path);
  Views tokens;
  for (size_t i = 2; i < parts.size(); ++i) {
    if (is_token_at(parts, i, is_channel)) {
      tokens.push_back(parts[i]);
    }
  }
  return tokens;
}

void find_in_query(std::string_view query, Views& found) {
  // Signed links may carry their token with no name at all.
  constexpr size_t k_longest_name = 32;
  for (const std::string_view parameter : pieces_of(query, '&')) {
    const std::string_view name = parameter.substr(0, parameter.find('='));
    const std::string_view value = parameter.substr(std::min(name.size() + 1, parameter.size()));
    // Azure's functions and OAuth call their token `code`. Elsewhere a short `code` is a country or
    // a status.
    const bool is_code = to_lower(name) == "code" && value.size() >= k_shortest_secret;
    if (name.size() > k_longest_name && !is_reference(name)) {
      found.push_back(parameter);
    } else if (!value.empty() && !is_reference(value) && (is_code || names_secret(name))) {
      found.push_back(value);
    }
  }
}

// `address` starts after its scheme, and holds no other address before its query.
void find_in_address(std::string_view address, bool is_web, Views& found) {
  if (const size_t at = end_of_login(address); at != k_none) {
    if (is_secret_login(address.substr(0, at), is_web)) {
      found.push_back(address.substr(0, at));
    }
    address.remove_prefix(at);
  }
  append(found, tokens_in(take_until(address, "?#")));
  if (versions::take(address, "?")) {
    find_in_query(take_until(address, "#"), found);
  }
}

// The blanks of a recipe's ${{ name }} do not end an address.
size_t end_of_word(std::string_view text, size_t at) {
  constexpr size_t k_longest_reference = 128;
  for (; at < text.size() && !contains(k_address_end, text.substr(at, 1)); ++at) {
    const std::string_view next = text.substr(at, k_longest_reference);
    const size_t close = next.starts_with("${{") ? next.find("}}") : k_none;
    at += close != k_none && is_reference(next.substr(0, close + 2)) ? close + 1 : 0;
  }
  return at;
}

void find_in_addresses(std::string_view text, Views& found) {
  size_t word_end = 0;
  bool is_in_query = false;
  for (size_t at = 0; (at = text.find(k_scheme_end, at)) != k_none;) {
    const std::string scheme =
        to_lower(text.substr(at - std::min<size_t>(at, 5), std::min<size_t>(at, 5)));
    at += k_scheme_end.size();
    if (at > word_end) {
      word_end = end_of_word(text, at);
      is_in_query = false;
    }
    std::string_view address = text.substr(at, word_end - at);
    // Addresses also follow each other without a blank, as in FROM=TO, or stand in a query.
    const size_t next = address.find(k_scheme_end);
    const bool has_query = contains(address.substr(0, next), "?");
    address = next != k_none && (is_in_query || !has_query)
                  ? address.substr(0, next)
                  : address.substr(0, address.find_last_not_of(k_punctuation) + 1);
    is_in_query = is_in_query || has_query;
    find_in_address(address, contains(scheme, "http"), found);
  }
}

// `curl -v` prints a login as a header, in Base64.
void find_in_headers(std::string_view text, Views& found) {
  for (const std::string_view header : {"uthorization: Basic ", "uthorization: Bearer "}) {
    for (size_t at = 0; (at = text.find(header, at)) != k_none;) {
      std::string_view rest = text.substr(at += header.size());
      found.push_back(versions::take_while(rest, [](char c) {
        return is_word({&c, 1}, "+/=._~-");
      }));
    }
  }
}

}  // namespace

std::string replace_credentials(std::string_view text, const Replacement& replacement) {
  Views found;
  find_in_addresses(text, found);
  find_in_headers(text, found);
  std::vector<TextRange> spans;
  for (const std::string_view credential : found) {
    if (const auto start = static_cast<size_t>(credential.data() - text.data());
        !credential.empty()) {
      spans.emplace_back(start, start + credential.size());
    }
  }
  return replace_spans(text, std::move(spans), replacement);
}

std::string redact(std::string_view text) {
  return replace_credentials(hide_secrets(text), stars);
}

std::string hide_credentials(std::string_view text) {
  return replace_credentials(hide_address_secrets(text), stars);
}

void keep_channel_token(std::string_view address) {
  const Views parts = pieces_of(address.starts_with("file:") ? "" : address, '/');
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i - 1] == "t" && is_word(parts[i], "-_")) {
      keep_token(parts[i]);
    }
  }
}

std::string without_login(const std::string& url) {
  const size_t scheme = url.find(k_scheme_end);
  if (scheme == k_none) {
    return url;
  }
  const size_t start = scheme + k_scheme_end.size();
  const size_t at = end_of_login(std::string_view(url).substr(start));
  return at == k_none ? url : url.substr(0, start) + url.substr(start + at + 1);
}

std::string without_credentials(const std::string& url) {
  std::string plain = without_login(url);
  const size_t scheme = plain.find(k_scheme_end);
  std::string_view rest =
      scheme == k_none ? "" : std::string_view(plain).substr(scheme + k_scheme_end.size());
  if (const Views tokens = tokens_in(take_until(rest, "?#")); !tokens.empty()) {
    constexpr size_t k_mark = std::string_view("/t/").size();
    plain.erase(static_cast<size_t>(tokens.front().data() - plain.data()) - k_mark,
                k_mark + tokens.front().size());
  }
  return plain;
}

}  // namespace provision
