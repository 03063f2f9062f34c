#include "base/secrets.hpp"

#include <array>
#include <mutex>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace provision {
namespace {

using Range = std::pair<size_t, size_t>;

// What shells, JSON, YAML and addresses add to text, or put in place of a blank.
constexpr std::string_view k_quoting = "'\"`\\+ \t\r\n";

constexpr auto k_entities = std::to_array<std::pair<std::string_view, char>>({{"&amp;", '&'},
                                                                              {"&lt;", '<'},
                                                                              {"&gt;", '>'},
                                                                              {"&quot;", '"'},
                                                                              {"&#39;", '\''},
                                                                              {"&#x27;", '\''}});

std::string utf8_of(uint64_t code) {
  if (code < 0x80) {
    return {static_cast<char>(code)};
  }
  const unsigned more = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  std::string bytes{static_cast<char>((0xff80U >> more) | (code >> (6 * more)))};
  for (unsigned i = more; i-- > 0;) {
    bytes += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3fU));
  }
  return bytes;
}

std::optional<uint64_t> hex_after(std::string_view text, std::string_view mark, size_t digits) {
  return text.starts_with(mark) && text.size() >= mark.size() + digits
             ? parse_number(text.substr(mark.size(), digits), 16)
             : std::nullopt;
}

// What the escape or the byte that starts `text` stands for, and its length.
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
      return {utf8_of(0x10000 + ((*code & 0x3ffU) << 10U) + (*low & 0x3ffU)), 12};
    }
    return {utf8_of(*code), 6};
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

// Text without its quoting and case, so that one search finds all the ways to write a secret.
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
  std::vector<Range> origins;  // Of each byte.
};

class Secrets {
 public:
  void add(std::string_view value) {
    const std::scoped_lock lock(m_mutex);
    if (value.size() >= k_shortest_secret) {
      m_exact.emplace(value);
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
  }

  // Sorted. They may overlap.
  std::vector<Range> spans_in(std::string_view text) {
    const std::scoped_lock lock(m_mutex);
    std::vector<Range> spans;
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
    std::ranges::sort(spans);
    return spans;
  }

 private:
  static std::vector<Range> occurrences(std::string_view part, std::string_view text) {
    std::vector<Range> spans;
    for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) {
      spans.emplace_back(at, at + part.size());
    }
    return spans;
  }

  std::mutex m_mutex;
  std::set<std::string> m_exact;
  std::set<std::string> m_bare;
};

// One for the process: a secret must be hidden by whatever writes, wherever it was learnt.
Secrets& secrets() {
  static Secrets all;
  return all;
}

}  // namespace

void keep_secret(std::string_view value) {
  secrets().add(trim(value));
  // `echo` and JSON readers turn a written \n into a line end.
  for (const auto& line : split_lines(replace_all(replace_all(value, "\r", "\n"), "\\n", "\n"))) {
    secrets().add(trim(line));
  }
}

void forget_secrets() {
  secrets().clear();
}

std::string hide_secrets(std::string_view text) {
  std::string result;
  size_t done = 0;
  for (const auto& [start, end] : secrets().spans_in(text)) {
    if (start >= done) {
      result.append(text.substr(done, start - done)).append("***");
    }
    done = std::max(done, end);
  }
  return result.append(text.substr(done));
}

bool holds_kept_secret(std::string_view text) {
  return !secrets().spans_in(text).empty();
}

}  // namespace provision
