#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace provision {

// Hiding anything shorter would blot out ordinary text, and the gaps would give it away.
inline constexpr size_t k_shortest_secret = 4;

// From here on, redact() hides `value` and each of its lines.
void keep_secret(std::string_view value);
// For a secret that is part of an address, though not its login: stored addresses hide it too.
void keep_address_secret(std::string_view value);
// A word that has stood after /t/ in the address of a channel or a mirror.
void keep_token(std::string_view word);
bool is_channel_token(std::string_view word);
// For a process that reads many unrelated recipes, as a fuzzer does.
void forget_secrets();

// Gives what stands in for a piece of text.
using Replacement = std::function<std::string(std::string_view)>;
// A piece's start and end.
using TextRange = std::pair<size_t, size_t>;

// Spans that overlap are replaced as one.
std::string replace_spans(std::string_view text, std::vector<TextRange> spans,
                          const Replacement& replacement);
// Finds each secret, also where it is quoted, escaped, percent-encoded, or in Base64 or hex.
std::string replace_secrets(std::string_view text, const Replacement& replacement);
// Puts "***" for each. To show text, call redact(), which does this too.
std::string hide_secrets(std::string_view text);
std::string hide_address_secrets(std::string_view text);
// Unlike holds_secret(), takes no notice of logins and tokens in addresses.
bool holds_kept_secret(std::string_view text);

}  // namespace provision
