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
// Registers a secret that is in an address but not in its login, so stored addresses hide it too.
void keep_address_secret(std::string_view value);
// Registers a word that follows /t/ in the address of a channel or a mirror.
void keep_token(std::string_view word);
bool is_channel_token(std::string_view word);
// A process that reads many unrelated recipes, such as a fuzzer, calls this between them.
void forget_secrets();

// A replacement returns what stands in for a piece of text.
using Replacement = std::function<std::string(std::string_view)>;
// A range holds a start and an end offset.
using TextRange = std::pair<size_t, size_t>;

// Spans that overlap are replaced as one.
std::string replace_spans(std::string_view text, std::vector<TextRange> spans,
                          const Replacement& replacement);
// Finds each secret, also where it is quoted, escaped, percent-encoded, or in Base64 or hex.
std::string replace_secrets(std::string_view text, const Replacement& replacement);
// Puts "***" for each secret. To show text, call redact(), which does this too.
std::string hide_secrets(std::string_view text);
std::string hide_address_secrets(std::string_view text);
// Unlike holds_secret(), this ignores logins and tokens in addresses.
bool holds_kept_secret(std::string_view text);

}  // namespace provision
