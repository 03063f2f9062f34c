#include "doctor/scanner.hpp"

namespace provision::doctor {
namespace {

constexpr size_t k_batch_bytes = size_t{64} * 1024;
// A line counts as this many bytes more, which keeps a batch of short lines small.
constexpr size_t k_line_bytes = 8;
constexpr size_t k_head_size = Pattern::k_head_size;
// These two count symbols.
constexpr size_t k_longest_match = 2048;
constexpr uint64_t k_shortly_before = 8000;
constexpr unsigned k_hash_bits = 14;
constexpr unsigned k_byte = 8;

uint32_t with_symbol(uint32_t head, char symbol) {
  return (head << k_byte) | static_cast<unsigned char>(lower(symbol));
}

size_t hash_of(uint32_t head) {
  constexpr uint32_t k_golden_ratio = 0x9e3779b1;
  return (head * k_golden_ratio) >> (32 - k_hash_bits);
}

bool is_bare(const Window& window, size_t line) {
  return window.after_prefix(line) == window.end_of(line);
}

// Returns how far a head can run past the line's end before it meets a prefix. Up to there, a
// message can continue in only one way.
size_t plain_reach(const Window& window, size_t line) {
  const size_t enough = window.end_of(line) + k_head_size - 1;
  while (window.end_of(line) < enough && line + 1 < window.line_count() &&
         window.after_prefix(line + 1) == window.end_of(line)) {
    ++line;
  }
  return window.end_of(line);
}

}  // namespace

Scanner::Scanner(std::vector<Sign> signs, std::function<void(const SignMatch&)> sink)
    : m_signs(std::move(signs)),
      m_sink(std::move(sink)),
      m_by_hash(size_t{1} << k_hash_bits),
      m_by_first_symbol(size_t{1} << k_byte),
      m_contexts(m_signs.size()) {
  for (size_t i = 0; i < m_signs.size(); ++i) {
    const Sign& sign = m_signs[i];
    index(sign.text, i, Role::text);
    if (sign.after) {
      index(*sign.after, i, Role::after);
    }
    if (sign.not_after) {
      index(*sign.not_after, i, Role::not_after);
    }
  }
}

void Scanner::index(const Pattern& pattern, size_t sign, Role role) {
  for (const auto& text : pattern.heads()) {
    Candidate candidate{0, &pattern, sign, role};
    for (const char symbol : text) {
      candidate.head = with_symbol(candidate.head, symbol);
    }
    m_by_hash[hash_of(candidate.head)].push_back(candidate);
    m_by_first_symbol[with_symbol(0, text.front())].push_back(candidate);
  }
}

void Scanner::add(LogLine line) {
  m_unscanned_bytes += line.text.size() + k_line_bytes;
  m_window.add(std::move(line));
  if (m_unscanned_bytes >= k_batch_bytes) {
    scan(k_longest_match);
  }
}

void Scanner::scan(size_t reserve) {
  size_t line = 0;
  while (line < m_window.line_count() && m_window.end_of(line) + reserve <= m_window.size()) {
    scan_line(line++);
  }
  m_window.drop_lines(line);
  m_unscanned_bytes = 0;
}

void Scanner::scan_line(size_t line) {
  const size_t end = m_window.end_of(line);
  uint32_t head = 0;
  for (size_t at = m_window.start_of(line); at < end; ++at) {
    head = with_symbol(head, m_window.symbol(at));
    try_head(head, {line, at + 1 - k_head_size});
  }
  if (line + 1 < m_window.line_count() &&
      !(is_bare(m_window, line + 1) && is_bare(m_window, line))) {
    scan_line_end(line, head);
  }
}

void Scanner::scan_line_end(size_t line, uint32_t head) {
  const size_t end = m_window.end_of(line);
  const size_t reach = plain_reach(m_window, line);
  for (size_t left = std::min(k_head_size - 1, end - m_window.start_of(line)); left > 0; --left) {
    const Cursor start{line, end - left};
    if (start.at + k_head_size <= reach) {
      uint32_t whole = head;
      for (size_t at = end; at < start.at + k_head_size; ++at) {
        whole = with_symbol(whole, m_window.symbol(at));
      }
      try_head(whole, start);
      continue;
    }
    const auto missing = static_cast<unsigned>(k_head_size - left) * k_byte;
    for (const auto& candidate : m_by_first_symbol[with_symbol(0, m_window.symbol(start.at))]) {
      if (candidate.head >> missing == (head << missing) >> missing) {
        try_at(candidate, start);
      }
    }
  }
}

inline void Scanner::try_head(uint32_t head, Cursor start) {
  for (const auto& candidate : m_by_hash[hash_of(head)]) {
    if (candidate.head == head) {
      try_at(candidate, start);
    }
  }
}

void Scanner::try_at(const Candidate& candidate, Cursor start) {
  const Sign& sign = m_signs[candidate.sign];
  Context& context = m_contexts[candidate.sign];
  const uint64_t offset = m_window.offset_of(start.at);
  if (candidate.role == Role::text &&
      ((sign.after && offset >= context.after) || offset < context.not_after ||
       (!sign.harmless && offset < m_harmless_until))) {
    return;
  }
  auto match = match_at(*candidate.pattern, m_window, start);
  if (!match) {
    return;
  }
  if (candidate.role == Role::after) {
    context.after = offset + k_shortly_before;
    context.captures = std::move(match->captures);
    return;
  }
  if (candidate.role == Role::not_after) {
    context.not_after = offset + k_shortly_before;
    return;
  }
  match->captures.insert(context.captures.begin(), context.captures.end());
  if (sign.comparison && !sign.comparison->holds(match->captures)) {
    return;
  }
  if (sign.harmless) {
    m_harmless_until = std::max(m_harmless_until, m_window.offset_of(match->end.at));
  }
  m_sink({sign, m_window, start, *match});
}

}  // namespace provision::doctor
