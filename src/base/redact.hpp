#pragma once

#include <string>
#include <string_view>

namespace provision {

// Hides the secrets of each address in `text` behind "***": the user and password, conda's
// /t/TOKEN/, and the values of query parameters that look like tokens. It hides the values of
// secret variables too. All else stays as it is.
std::string redact(std::string_view text);
inline bool holds_secret(std::string_view text) {
  return redact(text) != text;
}

// An address less its user and password.
std::string without_login(const std::string& url);

}  // namespace provision
