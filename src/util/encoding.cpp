#include "util/encoding.hpp"

#include <algorithm>
#include <codecvt>
#include <locale>

#include "util/error.hpp"
#include "util/text.hpp"

// Deprecated with nothing in its place, and the only converter that both platforms have.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace provision {
namespace {

using Converter = std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t>;

std::string from_utf16(std::string_view bytes, bool little_endian) {
  std::u16string units;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto low = static_cast<unsigned char>(bytes[little_endian ? i : i + 1]);
    const auto high = static_cast<unsigned char>(bytes[little_endian ? i + 1 : i]);
    units += static_cast<char16_t>(high * 256 + low);
  }
  return Converter("\xff").to_bytes(units);
}

// The converter lets these through, though UTF-8 has no place for them.
size_t find_surrogate(std::string_view text) {
  size_t at = text.find('\xed');
  while (at < text.size() && text.substr(at + 1, 1) < "\xa0") {
    at = text.find('\xed', at + 1);
  }
  return at;
}

}  // namespace

std::string decode_text(const std::string& file_name, std::string_view bytes) {
  std::string text(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    text = from_utf16(bytes.substr(2), bytes[0] == '\xff');
  }
  text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");

  if (std::ranges::all_of(text, [](unsigned char each) { return each > 0 && each < 0x80; })) {
    return text;
  }
  Converter converter("", u"?");
  converter.from_bytes(text);
  const size_t valid = std::min({converter.converted(), text.find('\0'), find_surrogate(text)});
  if (valid < text.size()) {
    const Strings lines = split(std::string_view(text).substr(0, valid), '\n');
    throw Error("this is not UTF-8 text", "save the file as UTF-8",
                {std::make_shared<const SourceFile>(SourceFile{file_name, text}),
                 static_cast<int>(lines.size()), static_cast<int>(lines.back().size()) + 1});
  }
  return text;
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

}  // namespace provision
