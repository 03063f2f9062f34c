#include "util/secrets.hpp"

#include <fmt/ranges.h>

#include <array>
#include <mutex>
#include <set>
#include <unordered_set>
#include <utility>

#include "util/encoding.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

// Shells, JSON, YAML and addresses add these characters to text, or put them in place of a blank.
constexpr std::string_view k_quoting = "'\"`\\+ \t\r\n";

constexpr auto k_entities = std::to_array<std::pair<std::string_view, char>>({{"&amp;", '&'},
                                                                              {"&lt;", '<'},
                                                                              {"&gt;", '>'},
                                                                              {"&quot;", '"'},
                                                                              {"&#39;", '\''},
                                                                              {"&#x27;", '\''}});

std::optional<uint64_t> hex_after(std::string_view text, std::string_view mark, size_t digits) {
  return text.starts_with(mark) && text.size() >= mark.size() + digits
             ? parse_number(text.substr(mark.size(), digits), 16)
             : std::nullopt;
}

// Decodes the escape or the byte that starts `text`, and returns it with its length.
std::pair<std::string, size_t> first_decoded(std::string_view text) {
  if (text[0] != '%' && text[0] != '\\' && text[0] != '&') {
    return {{text[0]}, 1};
  }
  for (const std::string_view mark : {"%", "\\x"}) {
    if (const auto byte = hex_after(text, mark, 2)) {
      return {{static_cast<char>(*byte)}, mark.size() + 2};
    }
  }
  if (const auto code = hex_after(text, "\\u", 4)) {
    const auto low = *code >> 10U == 0x36 ? hex_after(text.substr(6), "\\u", 4) : std::nullopt;
    if (low) {
      return {utf8_of(static_cast<char32_t>(0x10000 + ((*code & 0x3ffU) << 10U) + (*low & 0x3ffU))),
              12};
    }
    return {utf8_of(static_cast<char32_t>(*code)), 6};
  }
  for (const auto& [entity, meaning] : k_entities) {
    if (text.starts_with(entity)) {
      return {{meaning}, entity.size()};
    }
  }
  if (text.size() > 1 && text[0] == '\\' && contains("nrt\\", text.substr(1, 1))) {
    return {"", 2};
  }
  return {{text[0]}, 1};
}

// This strips text of its quoting and case, so that one search finds every spelling of a secret.
struct Bare {
  Bare(std::string_view whole, bool decodes) {
    for (size_t at = 0; at < whole.size();) {
      const auto [bytes, length] =
          decodes ? first_decoded(whole.substr(at)) : std::pair{std::string{whole[at]}, size_t{1}};
      for (const char byte : to_lower(bytes)) {
        if (k_quoting.find(byte) == std::string_view::npos) {
          text += byte;
          origins.emplace_back(at, at + length);
        }
      }
      at += length;
    }
  }

  std::string text;
  std::vector<TextRange> origins;  // Each byte of `text` came from this range of the original.
};

// Base64 spells a secret in one of three ways, by the length of what precedes it, and programs wrap
// it at any column. So any short stretch of those spellings counts, with the word that holds it.
class Base64Forms {
 public:
  void add(std::string_view value) {
    for (size_t before = 0; before < 3; ++before) {
      // Only these characters do not depend on the bytes around the secret.
      const size_t first = (8 * before + 5) / 6;
      const size_t end = 8 * (before + value.size()) / 6;
      const std::string form =
          to_base64(std::string(before, ' ').append(value)).substr(first, end - first);
      const size_t length = std::min(form.size(), k_stretch);
      for (size_t at = 0; length >= k_shortest && at + length <= form.size(); ++at) {
        m_stretches.insert(form.substr(at, length));
        m_lengths.insert(length);
      }
    }
  }

  void find(std::string_view text, std::vector<TextRange>& spans) const {
    for (size_t start = 0; start < text.size(); ++start) {
      std::string word;
      for (const char c : text.substr(start)) {
        if (!is_word({&c, 1}, "+/-_")) {
          break;
        }
        const char plain = c == '_' ? '/' : c;  // Base64 in addresses uses '-' and '_'.
        word += c == '-' ? '+' : plain;
      }
      if (holds_stretch(word)) {
        spans.emplace_back(start,
                           std::min(text.find_first_not_of('=', start + word.size()), text.size()));
      }
      start += word.size();
    }
  }

 private:
  static constexpr size_t k_stretch = 8;
  static constexpr size_t k_shortest = 5;

  [[nodiscard]] bool holds_stretch(const std::string& word) const {
    for (const size_t length : m_lengths) {
      for (size_t at = 0; at + length <= word.size(); ++at) {
        if (m_stretches.contains(word.substr(at, length))) {
          return true;
        }
      }
    }
    return false;
  }

  std::unordered_set<std::string> m_stretches;
  std::set<size_t> m_lengths;
};

class Secrets {
 public:
  void add(std::string_view value) {
    const std::scoped_lock lock(m_mutex);
    if (value.size() >= k_shortest_secret) {
      m_exact.emplace(value);
      m_base64.add(value);
      const std::vector<unsigned char> bytes(value.begin(), value.end());
      m_bare.insert(fmt::format("{:02x}", fmt::join(bytes, "")));
    }
    for (const bool decodes : {false, true}) {
      if (std::string bare = Bare(value, decodes).text; bare.size() >= k_shortest_secret) {
        m_bare.insert(std::move(bare));
      }
    }
  }

  void clear() {
    const std::scoped_lock lock(m_mutex);
    m_exact.clear();
    m_bare.clear();
    m_base64 = {};
  }

  // The spans may overlap.
  std::vector<TextRange> spans_in(std::string_view text) {
    const std::scoped_lock lock(m_mutex);
    std::vector<TextRange> spans;
    if (m_exact.empty()) {
      return spans;
    }
    for (const auto& secret : m_exact) {
      append(spans, occurrences(secret, text));
    }
    for (const bool decodes : {false, true}) {
      const Bare bare(text, decodes);
      for (const auto& secret : m_bare) {
        for (const auto& [start, end] : occurrences(secret, bare.text)) {
          spans.emplace_back(bare.origins[start].first, bare.origins[end - 1].second);
        }
      }
    }
    m_base64.find(text, spans);
    return spans;
  }

 private:
  static std::vector<TextRange> occurrences(std::string_view part, std::string_view text) {
    std::vector<TextRange> spans;
    for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) {
      spans.emplace_back(at, at + part.size());
    }
    return spans;
  }

  std::mutex m_mutex;
  std::set<std::string> m_exact;
  std::set<std::string> m_bare;
  Base64Forms m_base64;
};

struct Kept {
  Secrets all;
  Secrets of_addresses;
  std::mutex token_mutex;
  std::set<std::string, std::less<>> tokens;
};

// The process has one list, since every writer must hide a secret wherever it was learnt.
Kept& kept() {
  static Kept secrets;
  return secrets;
}

std::string blot(std::string_view /*secret*/) {
  return "***";
}

}  // namespace

void keep_secret(std::string_view value) {
  kept().all.add(trim(value));
  // `echo` and JSON readers turn a written \n into a line end.
  for (const auto& line : split_lines(replace_all(replace_all(value, "\r", "\n"), "\\n", "\n"))) {
    kept().all.add(trim(line));
  }
}

void keep_address_secret(std::string_view value) {
  keep_secret(value);
  kept().of_addresses.add(trim(value));
}

void keep_token(std::string_view word) {
  const std::scoped_lock lock(kept().token_mutex);
  kept().tokens.emplace(word);
}

bool is_channel_token(std::string_view word) {
  const std::scoped_lock lock(kept().token_mutex);
  return kept().tokens.contains(word);
}

void forget_secrets() {
  kept().all.clear();
  kept().of_addresses.clear();
  const std::scoped_lock lock(kept().token_mutex);
  kept().tokens.clear();
}

std::string replace_spans(std::string_view text, std::vector<TextRange> spans,
                          const Replacement& replacement) {
  std::ranges::sort(spans);
  std::string result;
  size_t done = 0;
  for (size_t i = 0; i < spans.size();) {
    const size_t start = spans[i].first;
    result.append(text.substr(done, start - done));
    for (done = spans[i++].second; i < spans.size() && spans[i].first < done; ++i) {
      done = std::max(done, spans[i].second);
    }
    result += replacement(text.substr(start, done - start));
  }
  return result.append(text.substr(done));
}

std::string replace_secrets(std::string_view text, const Replacement& replacement) {
  return replace_spans(text, kept().all.spans_in(text), replacement);
}

std::string hide_secrets(std::string_view text) {
  return replace_secrets(text, blot);
}

std::string hide_address_secrets(std::string_view text) {
  return replace_spans(text, kept().of_addresses.spans_in(text), blot);
}

bool holds_kept_secret(std::string_view text) {
  return !kept().all.spans_in(text).empty();
}

}  // namespace provision
