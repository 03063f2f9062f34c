#pragma once

#include <string>
#include <string_view>

namespace provision {

// Hiding anything shorter would blot out ordinary text, and the gaps would give it away.
inline constexpr size_t k_shortest_secret = 4;

// From here on, redact() hides `value` and each of its lines.
void keep_secret(std::string_view value);
// For a process that reads many unrelated recipes, as a fuzzer does.
void forget_secrets();

// Puts "***" for each secret, also where it is quoted, escaped or percent-encoded. To show or
// store text, call redact(), which does this too.
std::string hide_secrets(std::string_view text);
// Unlike holds_secret(), takes no notice of logins and tokens in addresses.
bool holds_kept_secret(std::string_view text);

}  // namespace provision
