#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace provision {

// Returns the UTF-8 or UTF-16 byte order mark that starts `bytes`, or nothing.
std::string_view byte_order_mark(std::string_view bytes);

// Turns a file that a person saved into UTF-8, with LF line ends and no byte order mark. The file
// must be UTF-8 unless its mark says UTF-16. Bad bytes throw an Error with their place and cause.
std::string decode_text(const std::string& file_name, std::string_view bytes);

// This is for files that need not be UTF-8, such as a secret. With no mark, their bytes are kept.
std::string decode_if_marked(const std::string& file_name, std::string_view bytes);

struct Character {
  char32_t code = 0;
  size_t length = 0;  // It takes this many bytes.
};

// The result is unset unless `text` starts with valid UTF-8.
std::optional<Character> first_character(std::string_view text);
std::string utf8_of(char32_t code);

// Names a character of `text` that word processors and web pages put in place of a plain
// one, and that is easily taken for it. Empty if there is none.
std::string lookalike_in(std::string_view text);

std::string to_base64(std::string_view text);

}  // namespace provision
