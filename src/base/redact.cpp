#include "base/redact.hpp"

#include <array>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/versions/scan.hpp"

namespace provision {
namespace {

using versions::take_until;

constexpr size_t k_none = std::string_view::npos;
constexpr std::string_view k_hidden = "***";
constexpr std::string_view k_scheme_end = "://";
constexpr std::string_view k_address_end = " \t\r\n\"<>";
// What a sentence puts after an address.
constexpr std::string_view k_punctuation = "'`).,:;";

// Where the '@' after the user and password is, in an address without its scheme.
size_t end_of_login(std::string_view address) {
  const std::string_view authority = address.substr(0, address.find_first_of("/?#"));
  if (contains(authority, "@")) {
    return authority.rfind('@');
  }
  // A password with a bare '/' or '#' makes the address malformed, and so the subject of a message.
  const size_t colon = authority.find(':');
  const bool is_host =
      colon == k_none || authority.starts_with('[') || parse_number(authority.substr(colon + 1));
  return is_host ? k_none : address.rfind('@');
}

std::string redact_path(std::string_view path) {
  Strings parts = split(path, '/');
  for (size_t i = 2; i < parts.size(); ++i) {
    // Debian's archives keep what starts with that letter in pool/main/t/ and pool/updates/main/t/.
    const bool is_in_pool = (i > 3 && parts[i - 3] == "pool") ||
                            (i > 4 && parts[i - 4] == "pool" && parts[i - 3] == "updates");
    if (parts[i - 1] == "t" && is_word(parts[i], "-_") && !is_in_pool) {
      parts[i] = k_hidden;
    }
  }
  return join(parts, "/");
}

bool names_secret(std::string_view name) {
  constexpr std::array k_words{"auth", "credential", "hmac",   "jwt", "key",
                               "pass", "pwd",        "secret", "sig", "token"};
  const std::string lower = to_lower(name);
  return std::ranges::any_of(k_words, [&](const char* word) { return contains(lower, word); });
}

std::string redact_query(std::string_view query) {
  // Signed links may carry their token with no name at all.
  constexpr size_t k_longest_name = 32;
  Strings parameters = split(query, '&');
  for (auto& parameter : parameters) {
    const std::string name = parameter.substr(0, parameter.find('='));
    if (name.size() > k_longest_name) {
      parameter = k_hidden;
    } else if (name != parameter && names_secret(name)) {
      parameter.replace(name.size() + 1, k_none, k_hidden);
    }
  }
  return join(parameters, "&");
}

// `address` starts after its scheme, and holds no other address before its query.
std::string redact_address(std::string_view address) {
  std::string result;
  if (const size_t at = end_of_login(address); at != k_none) {
    result = k_hidden;
    address.remove_prefix(at);
  }
  const bool is_local = address.starts_with('/');
  const std::string_view path = take_until(address, "?#");
  result += is_local ? std::string(path) : redact_path(path);
  if (address.starts_with('?')) {
    result += '?';
    address.remove_prefix(1);
    result += redact_query(take_until(address, "#"));
  }
  return result.append(address);
}

// The length of the address that starts `text`, after its scheme.
size_t address_length(std::string_view text) {
  text = take_until(text, k_address_end);
  // Addresses also follow each other without a blank, as in FROM=TO.
  const size_t next = text.find(k_scheme_end);
  if (next < text.find('?')) {
    return next;
  }
  return text.find_last_not_of(k_punctuation) + 1;
}

}  // namespace

std::string redact(std::string_view text) {
  std::string result = hide_secrets(text);
  for (size_t at = 0; (at = result.find(k_scheme_end, at)) != k_none;) {
    at += k_scheme_end.size();
    const std::string_view rest = std::string_view(result).substr(at);
    const size_t length = address_length(rest);
    result.replace(at, length, redact_address(rest.substr(0, length)));
  }
  return result;
}

std::string without_login(const std::string& url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) {
    return url;
  }
  const size_t at = url.substr(0, url.find('/', scheme + 3)).rfind('@');
  return at == std::string::npos || at < scheme ? url
                                                : url.substr(0, scheme + 3) + url.substr(at + 1);
}

}  // namespace provision
