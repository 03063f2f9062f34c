#include "util/encoding.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

constexpr std::string_view k_utf8_mark = "\xef\xbb\xbf";
constexpr std::string_view k_little_endian_mark = "\xff\xfe";
constexpr std::string_view k_big_endian_mark = "\xfe\xff";

std::string with_line_feeds(std::string_view text) {
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

[[noreturn]] void refuse_bytes(std::string message, const std::string& file_name,
                               std::string_view text, size_t offset) {
  const Strings lines = split(with_line_feeds(text.substr(0, offset)), '\n');
  throw Error(std::move(message), "save the file as UTF-8",
              {std::make_shared<const SourceFile>(SourceFile{file_name, with_line_feeds(text)}),
               static_cast<int>(lines.size()), static_cast<int>(lines.back().size()) + 1});
}

std::string from_utf16(const std::string& file_name, std::string_view bytes, bool little_endian) {
  std::u16string units;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto low = static_cast<unsigned char>(bytes[little_endian ? i : i + 1]);
    const auto high = static_cast<unsigned char>(bytes[little_endian ? i + 1 : i]);
    units += static_cast<char16_t>(high * 256 + low);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    refuse_bytes("this UTF-16 text is damaged: it has half of a surrogate pair", file_name, text,
                 text.size());
  }
  if (bytes.size() % 2 != 0) {
    refuse_bytes("this UTF-16 text is damaged: it has an odd number of bytes", file_name, text,
                 text.size());
  }
  return text;
}

}  // namespace

std::string_view byte_order_mark(std::string_view bytes) {
  for (const std::string_view mark : {k_utf8_mark, k_little_endian_mark, k_big_endian_mark}) {
    if (bytes.starts_with(mark)) {
      return mark;
    }
  }
  return {};
}

std::string decode_text(const std::string& file_name, std::string_view bytes) {
  const std::string_view mark = byte_order_mark(bytes);
  bytes.remove_prefix(mark.size());
  const std::string text = mark.empty() || mark == k_utf8_mark
                               ? std::string(bytes)
                               : from_utf16(file_name, bytes, mark == k_little_endian_mark);
  if (const size_t bad = std::min(utf8::find_invalid(text), text.find('\0')); bad < text.size()) {
    refuse_bytes(text[bad] == '\0'
                     ? "this is not UTF-8 text: it has a NUL, as UTF-16 and binary files do"
                     : fmt::format("this is not UTF-8 text: the byte 0x{:02x} is not valid here",
                                   static_cast<unsigned char>(text[bad])),
                 file_name, text, bad);
  }
  return with_line_feeds(text);
}

std::string decode_if_marked(const std::string& file_name, std::string_view bytes) {
  return byte_order_mark(bytes).empty() ? std::string(bytes) : decode_text(file_name, bytes);
}

std::optional<Character> first_character(std::string_view text) {
  constexpr size_t k_longest_character = 4;
  text = text.substr(0, k_longest_character);
  if (text.empty() || utf8::find_invalid(text) == 0) {
    return std::nullopt;
  }
  std::string_view::const_iterator end = text.begin();
  const char32_t code = utf8::next(end, text.end());
  return Character{code, static_cast<size_t>(end - text.begin())};
}

std::string utf8_of(char32_t code) {
  std::string bytes;
  utf8::unchecked::append(code, std::back_inserter(bytes));
  return bytes;
}

std::string lookalike_in(std::string_view text) {
  struct Lookalike {
    Strings characters;
    const char* words;
  };
  static const std::vector<Lookalike> k_lookalikes{
      {{"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"}, "a curly quote; type a straight one"},
      {{"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"}, "a typographic dash; type - or --"},
      {{"\u00a0", "\u202f", "\u2002", "\u2003", "\u2009", "\u3000"},
       "a no-break or wide space; type a plain one"},
      {{"\u200b", "\u200e", "\u2060", "\ufeff", "\u00ad"},
       "an invisible character; type the line again"},
      {{"\uff1a", "\uff0c", "\uff1d"},
       "a full-width colon, comma or equals sign; type a plain one"},
      {{"\u2264", "\u2265"}, "a mathematical sign; type <= or >="}};
  for (const auto& lookalike : k_lookalikes) {
    if (std::ranges::any_of(lookalike.characters,
                            [&](const std::string& each) { return contains(text, each); })) {
      return lookalike.words;
    }
  }
  return "";
}

std::string to_base64(std::string_view text) {
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  std::vector<unsigned char> encoded(4 * (bytes.size() / 3 + 1) + 1);
  const int size = EVP_EncodeBlock(encoded.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {encoded.begin(), encoded.begin() + size};
}

}  // namespace provision
