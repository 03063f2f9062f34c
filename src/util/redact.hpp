#pragma once

#include <string>
#include <string_view>

#include "util/secrets.hpp"

namespace provision {

// This is for display only. It puts "***" for the credentials of each address in `text` and for the
// values of secret variables. A password such as "ubuntu" is hidden in /home/ubuntu too, so the
// result must never be stored, compared or applied.
std::string redact(std::string_view text);
inline bool holds_secret(std::string_view text) {
  return redact(text) != text;
}

// This is for addresses that are stored, as in a lock. It puts "***" for their credentials, and for
// a secret variable only if a recipe has made it part of an address.
std::string hide_credentials(std::string_view text);

// Credentials are an address's user and password, conda's /t/TOKEN/, the values of query parameters
// such as `token`, and the value of an Authorization header. A reference such as ${TOKEN} is not a
// credential.
std::string replace_credentials(std::string_view text, const Replacement& replacement);

// Records that `address` is a channel or a mirror, so its /t/TOKEN/ is hidden whatever it looks
// like.
void keep_channel_token(std::string_view address);

// Returns the address without its user and password.
std::string without_login(const std::string& url);
// Returns the address without its user, its password and conda's /t/TOKEN.
std::string without_credentials(const std::string& url);

}  // namespace provision
