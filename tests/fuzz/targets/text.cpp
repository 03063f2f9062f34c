// Two lines, which serve as words, names and addresses, and then the text of a file.

#include <array>

#include "fetch/url.hpp"
#include "fuzz/support/target.hpp"
#include "host/transcript.hpp"
#include "unit/support/blocks.hpp"
#include "util/diff.hpp"
#include "util/encoding.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"
#include "util/secrets.hpp"

namespace provision::fuzz {
namespace {

// By the table of well-formed sequences in the Unicode standard.
bool is_utf8(std::string_view text) {
  struct Form {
    unsigned first_lead, last_lead, least_second, most_second, length;
  };
  constexpr auto k_forms = std::to_array<Form>({{0x00, 0x7f, 0x00, 0x00, 1},
                                                {0xc2, 0xdf, 0x80, 0xbf, 2},
                                                {0xe0, 0xe0, 0xa0, 0xbf, 3},
                                                {0xe1, 0xec, 0x80, 0xbf, 3},
                                                {0xed, 0xed, 0x80, 0x9f, 3},
                                                {0xee, 0xef, 0x80, 0xbf, 3},
                                                {0xf0, 0xf0, 0x90, 0xbf, 4},
                                                {0xf1, 0xf3, 0x80, 0xbf, 4},
                                                {0xf4, 0xf4, 0x80, 0x8f, 4}});
  const auto is_within = [&](size_t at, unsigned least, unsigned most) {
    const unsigned byte = at < text.size() ? static_cast<unsigned char>(text[at]) : 0x100;
    return byte >= least && byte <= most;
  };
  while (!text.empty()) {
    const auto* form = std::ranges::find_if(
        k_forms, [&](const Form& each) { return is_within(0, each.first_lead, each.last_lead); });
    if (form == k_forms.end()) {
      return false;
    }
    for (size_t i = 1; i < form->length; ++i) {
      if (!is_within(i, i == 1 ? form->least_second : 0x80, i == 1 ? form->most_second : 0xbf)) {
        return false;
      }
    }
    text.remove_prefix(form->length);
  }
  return true;
}

void check_encodings(std::string_view bytes) {
  const auto text = parsed([&] { return decode_text("file", bytes); });
  if (text) {
    require(is_utf8(*text), "decoded text is UTF-8");
    require(text->find_first_of(std::string_view("\r\0", 2)) == std::string::npos,
            "decoded text has no CR or NUL");
  } else {
    require(!is_utf8(bytes) || contains(bytes, std::string_view("\0", 1)), "UTF-8 is taken");
  }
  const std::string shown = printable(bytes);
  require(is_utf8(shown), "printable text is UTF-8");
  require(std::ranges::none_of(shown, [](unsigned char c) { return c < ' ' && c != '\t'; }),
          "printable text has no control character");
  require(printable(shown) == shown, "printable text stays as it is");
}

void check_block(std::string_view text, const Block& block) {
  const auto edited = parsed([&] { return with_block(text, block); });
  if (!edited) {
    return;
  }
  require(has_block(*edited, block), "a block that was put in is there");
  require(std::ranges::count(blocks_in(*edited), block.name, &Block::name) > 0, "it is found");
  accepts([&] { without_blocks(*edited, blocks_in(*edited)); });
  require(with_block(*edited, block) == *edited, "putting a block in twice changes nothing");
  Block absent = block;
  absent.content.reset();
  const std::string rest = with_block(*edited, absent);
  const std::string before = with_block(text, absent);
  require(rest == before || rest == before + "\n" || rest == before + "\r\n",
          "a block leaves the rest of its file alone, but for a last line end");
}

void check_blocks(std::string_view text, const std::string& anchor, const std::string& content) {
  // A recipe can hold neither.
  if (holds_marker(content) || contains(content, std::string_view("\0", 1))) {
    return;
  }
  const auto place = static_cast<Block::Place>(content.size() % 4);
  check_block(text, {"b", content, "#", place, anchor, anchor.size() % 2 == 0});
}

void check_diff(std::string_view input) {
  const Strings before = split_lines(input.substr(0, input.size() / 2));
  const Strings after = split_lines(input.substr(input.size() / 2));
  Strings old_side;
  Strings new_side;
  for (const auto& line : marked_lines(before, after)) {
    if (!line.starts_with('+')) {
      old_side.push_back(line.substr(1));
    }
    if (!line.starts_with('-')) {
      new_side.push_back(line.substr(1));
    }
  }
  require(old_side == before && new_side == after, "a diff holds both sides");
}

// Unset if a shell would do more with the word than take off its quotes.
std::optional<std::string> read_sh_word(std::string_view word) {
  std::string text;
  char quote = '\0';
  for (const char c : word) {
    const std::string_view letter(&c, 1);
    if (quote == '\0' && (c == '\'' || c == '"')) {
      quote = c;
    } else if (quote != '\0' && c == quote) {
      quote = '\0';
    } else if (quote == '\0' ? is_word(letter, "_-./+=,@")
                             : quote == '\'' || !contains("$`\\!", letter)) {
      text += c;
    } else {
      return std::nullopt;
    }
  }
  return quote == '\0' ? std::optional(text) : std::nullopt;
}

// As Microsoft's C runtime does.
Strings read_windows_line(std::string_view line) {
  Strings words(1);
  bool quoted = false;
  size_t backslashes = 0;
  for (const char c : line) {
    if (c == '"') {
      words.back().resize(words.back().size() - (backslashes + 1) / 2);
      words.back().append(backslashes % 2, '"');
      quoted = quoted != (backslashes % 2 == 0);
    } else if (!quoted && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return words;
}

void check_quoting(const Strings& words) {
  require(read_sh_word(quote_sh(join(words, "\n"))) == join(words, "\n"), "sh reads a word back");
  require(!contains(quote_fish(join(words, "\n")), "\n"), "a word for fish is one line");
  require(read_windows_line(windows_command_line(words)) == words, "Windows reads a line back");
}

void check_redaction(const std::string& before, const std::string& more, std::string_view after) {
  constexpr std::string_view k_secret = "zq7secret7qz";
  const std::string text = before + " https://user:" + std::string(k_secret) +
                           fetch::percent_encode(more) + "@host.invalid/ " + std::string(after);
  require(text.find(k_secret) != text.rfind(k_secret) || !contains(redact(text), k_secret),
          "a password is hidden, whatever is around it");
}

void check_secrets(const std::string& before, const std::string& middle, std::string_view after) {
  const std::string mark = "zq7mark";
  const std::string secret = mark + middle + mark;
  keep_secret(secret);
  const std::string text = join(
      {before, secret, fetch::percent_encode(secret), quote_sh(secret), std::string(after)}, " ");
  require(contains(before + " " + std::string(after), mark) || !contains(hide_secrets(text), mark),
          "a secret is hidden, also when quoted or encoded");
}

void check_transcript(std::string_view input, size_t cut) {
  const auto lines_of = [](std::string_view first, std::string_view second) {
    Strings lines;
    host::Transcript transcript([&](std::string_view line) { lines.emplace_back(line); });
    transcript.add(first);
    transcript.add(second);
    transcript.finish();
    return lines;
  };
  require(lines_of(input, "") == lines_of(input.substr(0, cut), input.substr(cut)),
          "a program's lines do not depend on how they arrive");
}

void fuzz_text(std::string_view input) {
  std::string_view text = input;
  const Strings words{take_line(text), take_line(text)};
  check_encodings(input);
  check_blocks(text, words[0], words[1]);
  check_diff(input);
  check_quoting(words);
  check_redaction(words[0], words[1], text);
  check_transcript(input, words[0].size());
  check_secrets(words[0], words[1], text);
}

const Registration k_text("text", fuzz_text);

}  // namespace
}  // namespace provision::fuzz
