#include "host/transcript.hpp"

#include <utility>

#include "util/redact.hpp"

namespace provision::host {
namespace {

// No parsed output is near this size. It only keeps a runaway program from using up memory.
constexpr size_t k_kept_without_lines = size_t{256} * 1024 * 1024;

}  // namespace

Transcript::Transcript(std::function<void(std::string_view)> on_line)
    : m_on_line(std::move(on_line)),
      m_limit(m_on_line ? k_kept_with_lines : k_kept_without_lines) {}

void Transcript::add(std::string_view data) {
  m_kept.append(data);
  if (m_kept.size() > m_limit + m_limit / 2) {
    keep_only_last(m_limit);
  }
  if (m_on_line) {
    for (const char c : data) {
      add_to_line(c);
    }
  }
}

std::string Transcript::finish() {
  if (!m_line.empty()) {
    end_line();
  }
  keep_only_last(m_limit);
  return std::move(m_kept);
}

void Transcript::add_to_line(char c) {
  if (c == '\r') {
    if (!m_line.empty()) {
      end_line();
      m_ended_by_return = true;
    }
  } else if (c == '\n') {
    if (!std::exchange(m_ended_by_return, false)) {
      end_line();
    }
  } else {
    if (m_line.size() == 2 * k_longest_line) {
      shorten_line();
    }
    m_line += c;
    m_ended_by_return = false;
  }
}

// A secret that is cut in two would no longer be recognised, so it is hidden first.
void Transcript::shorten_line() {
  m_line = redact(m_line);
  while (m_line.size() > k_longest_line) {
    m_on_line(std::string_view(m_line).substr(0, k_longest_line));
    m_line.erase(0, k_longest_line);
  }
}

void Transcript::end_line() {
  if (m_line.size() > k_longest_line) {
    shorten_line();
  }
  m_on_line(m_line);
  m_line.clear();
}

void Transcript::keep_only_last(size_t size) {
  if (m_kept.size() > size) {
    m_kept.erase(0, m_kept.size() - size);
  }
}

}  // namespace provision::host
