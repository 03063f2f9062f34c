#pragma once

#include "doctor/signs.hpp"

namespace provision::doctor {

// This says where a log shows a sign. It is valid only during the call that receives it.
struct SignMatch {
  const Sign& sign;
  const Window& window;
  Cursor start;
  const Match& match;
};

// Finds signs in one pass over a log of any size. A pattern is tried only where its first four
// symbols are.
class Scanner {
 public:
  Scanner(std::vector<Sign> signs, std::function<void(const SignMatch&)> sink);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner() = default;

  void add(LogLine line);
  void finish() { scan(0); }

 private:
  enum class Role { text, after, not_after };

  struct Candidate {
    uint32_t head = 0;  // Each symbol takes one byte.
    const Pattern* pattern = nullptr;
    size_t sign = 0;
    Role role = Role::text;
  };

  // A context records what came before a sign. Each offset is where that stops counting.
  struct Context {
    uint64_t after = 0;
    uint64_t not_after = 0;
    Captures captures;
  };

  void index(const Pattern& pattern, size_t sign, Role role);
  // Leaves the lines that have fewer than `reserve` symbols after them.
  void scan(size_t reserve);
  void scan_line(size_t line);
  // Tries the heads that the end of the line cuts. `head` holds its last symbols.
  void scan_line_end(size_t line, uint32_t head);
  void try_head(uint32_t head, Cursor start);
  void try_at(const Candidate& candidate, Cursor start);

  std::vector<Sign> m_signs;
  std::function<void(const SignMatch&)> m_sink;
  std::vector<std::vector<Candidate>> m_by_hash;
  std::vector<std::vector<Candidate>> m_by_first_symbol;  // This serves heads that a line end cuts.
  std::vector<Context> m_contexts;
  Window m_window;
  size_t m_unscanned_bytes = 0;
  uint64_t m_harmless_until = 0;  // No fault starts inside a harmless message.
};

}  // namespace provision::doctor
