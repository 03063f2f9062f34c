#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace provision {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string without_trailing_slashes(std::string_view address);
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

// Empty parts are kept, so "a::b" has three.
Strings split(std::string_view text, char separator);
// Splits at runs of blanks.
Strings split_words(std::string_view text);
// Returns the lines without their LF or CRLF. A last line end starts no new line.
Strings split_lines(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);

// A word is not empty, and holds only ASCII letters, digits and characters of `others`.
bool is_word(std::string_view text, std::string_view others);
// The text must be digits only, with no sign or blanks.
std::optional<uint64_t> parse_number(std::string_view text, int base = 10);
// "Tensorflow_GPU" and "tensorflow-gpu" are one Python project.
std::string normalize_python_name(std::string_view name);

// `*` matches any run of characters, `/` included, and `?` any one.
bool matches_glob(std::string_view pattern, std::string_view text);

// Returns "did you mean 'x'?" if `wrong` is likely a typo for one of the valid names.
std::optional<std::string> did_you_mean(std::string_view wrong, const Strings& valid);
// Returns did_you_mean()'s hint, or else the list of valid names.
std::string suggest(std::string_view wrong, const Strings& valid);
// Shows control characters and broken UTF-8 as escapes, so that text cannot repaint a terminal.
std::string printable(std::string_view text);
// Every byte of a UTF-8 character but the first continues it.
constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

std::string format_size(uint64_t bytes);                    // An example is "1.5 GB".
std::string count_of(size_t count, std::string_view noun);  // Examples are "1 step", "2 steps".

template <typename Items, typename Item>
bool includes(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <typename Items>
void append(Items& items, const Items& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <typename Items>
void add_once(Items& items, const typename Items::value_type& item) {
  if (!includes(items, item)) {
    items.push_back(item);
  }
}

using Placeholders = std::map<std::string, std::string>;

// Replaces each <name> in a text of the catalog with its value. Unknown names stay as they are.
// A value is not searched again, since it may be a file's content with brackets of its own.
std::string fill_placeholders(std::string_view text, const Placeholders& values, char open = '<',
                              char close = '>');

}  // namespace provision
