#pragma once

#include <optional>
#include <vector>

#include "doctor/log_lines.hpp"

namespace provision::doctor {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Patterns see only these characters, so wrapping, quoting and spacing cannot hide a message.
constexpr bool is_symbol(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '.' || c == '_' ||
         c == '-';
}

constexpr char lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// A cursor is a place among a window's symbols. At the end of its line, `at` is also the start of
// the next.
struct Cursor {
  size_t line = 0;
  size_t at = 0;
};

// A window holds the lines of a log that are being searched, and their symbols in one run.
class Window {
 public:
  void add(LogLine line);
  // Cursors start again from 0.
  void drop_lines(size_t count);

  [[nodiscard]] size_t size() const { return m_symbols.size(); }
  [[nodiscard]] size_t line_count() const { return m_lines.size(); }
  [[nodiscard]] size_t start_of(size_t line) const { return line == 0 ? 0 : end_of(line - 1); }
  [[nodiscard]] size_t end_of(size_t line) const { return m_lines[line].end; }
  // Returns how many symbols of the log lie before this one.
  [[nodiscard]] uint64_t offset_of(size_t at) const { return m_dropped + at; }
  [[nodiscard]] uint64_t number_of(size_t line) const { return m_lines[line].source.number; }

  [[nodiscard]] char symbol(size_t at) const { return static_cast<char>(m_symbols[at] & ~k_apart); }
  // A symbol starts a word if it follows a line end or a character that is no symbol.
  [[nodiscard]] bool starts_word(size_t at) const { return (m_symbols[at] & k_apart) != 0; }
  // Returns where the line's own words start: after whatever it repeats of the line before, such as
  // a timestamp or a container's name.
  [[nodiscard]] size_t after_prefix(size_t line) const;

  // Returns the text from one place to the other with some of what surrounds it, without secrets.
  [[nodiscard]] std::string quote(Cursor from, Cursor to) const;

 private:
  static constexpr unsigned k_apart = 0x80;

  struct Line {
    LogLine source;
    size_t end = 0;
    mutable std::optional<size_t> prefix;  // The prefix is counted in symbols.
  };

  [[nodiscard]] size_t column_of(size_t line, size_t at) const;

  std::vector<Line> m_lines;
  std::vector<unsigned char> m_symbols;
  uint64_t m_dropped = 0;
  bool m_apart = true;
};

}  // namespace provision::doctor
