#include "doctor/match.hpp"

namespace provision::doctor {
namespace {

using Instruction = Pattern::Instruction;
using Type = Instruction::Type;

// These bound the time and the stack that one attempt can take.
constexpr size_t k_longest_gap = 200;
constexpr size_t k_longest_run = 40;
constexpr int k_most_branches = 3000;

bool fits(Type wildcard, char c) {
  switch (wildcard) {
    case Type::number:
      return is_digit(c);
    case Type::version:
      return is_digit(c) || c == '.';
    default:
      return c != '.' && c != '-';
  }
}

// An attempt tries each way through a pattern, and backtracks from those that fail.
class Attempt {
 public:
  Attempt(const Pattern& pattern, const Window& window) : m_pattern(pattern), m_window(window) {}

  std::optional<Match> from(Cursor start) {
    if (!branch(0, start)) {
      return std::nullopt;
    }
    Match match{m_end, m_taken};
    for (size_t i = 0; i + 1 < m_marks.size(); ++i) {
      const Mark& open = m_marks[i];
      const auto close =
          std::find_if(m_marks.begin() + static_cast<ptrdiff_t>(i) + 1, m_marks.end(),
                       [&](const Mark& mark) { return mark.name == open.name; });
      if (close != m_marks.end()) {
        std::string text = m_taken.substr(open.at, close->at - open.at);
        text.erase(text.find_last_not_of('.') + 1);
        match.captures.emplace(m_pattern.names()[open.name], text);
      }
    }
    return match;
  }

 private:
  // A mark records where a capture opens or closes.
  struct Mark {
    size_t name = 0;
    size_t at = 0;
  };

  [[nodiscard]] bool at_line_end(Cursor cursor) const {
    return cursor.at == m_window.end_of(cursor.line);
  }

  // A line that is all prefix is a blank line of the message. A run of them is a progress report,
  // which is not worth searching from each of its lines.
  [[nodiscard]] bool message_may_reach(size_t line) const {
    const auto is_bare = [&](size_t each) {
      return m_window.after_prefix(each) == m_window.end_of(each);
    };
    return line < m_window.line_count() && !(is_bare(line) && is_bare(line - 1));
  }

  // Returns the next symbol that is no part of a repeated prefix.
  [[nodiscard]] std::optional<Cursor> next_own(Cursor cursor) const {
    while (at_line_end(cursor)) {
      if (!message_may_reach(++cursor.line)) {
        return std::nullopt;
      }
      cursor.at = m_window.after_prefix(cursor.line);
    }
    return cursor;
  }

  [[nodiscard]] bool is_boundary(size_t at) const {
    return at == m_window.size() || m_window.starts_word(at);
  }

  [[nodiscard]] bool holds(Type boundary, size_t at) const {
    const bool may_end_sentence = boundary == Type::word_end;
    return is_boundary(at) ||
           (may_end_sentence && m_window.symbol(at) == '.' && is_boundary(at + 1));
  }

  void undo(size_t taken, size_t marks) {
    m_taken.resize(taken);
    m_marks.resize(marks);
  }

  bool branch(size_t step, Cursor cursor) {
    const size_t taken = m_taken.size();
    const size_t marks = m_marks.size();
    if (++m_branches <= k_most_branches && run(step, cursor)) {
      return true;
    }
    undo(taken, marks);
    return false;
  }

  bool would_match(size_t step, Cursor cursor) {
    const size_t taken = m_taken.size();
    const size_t marks = m_marks.size();
    const bool matched = branch(step, cursor);
    undo(taken, marks);
    return matched;
  }

  bool run(size_t step, Cursor cursor) {
    for (;; ++step) {
      const Instruction& instruction = m_pattern.program()[step];
      switch (instruction.type) {
        case Type::symbol:
          if (at_line_end(cursor)) {
            return go_on_below(step, cursor.line + 1);
          }
          if (lower(m_window.symbol(cursor.at)) != instruction.symbol) {
            return false;
          }
          m_taken += m_window.symbol(cursor.at++);
          break;
        case Type::word_start:
        case Type::word_end:
          if (!holds(instruction.type, cursor.at)) {
            return false;
          }
          break;
        case Type::open:
        case Type::close:
          m_marks.push_back({instruction.other, m_taken.size()});
          break;
        case Type::either:
          return branch(step + 1, cursor) || branch(instruction.other, cursor);
        case Type::jump:
          return branch(instruction.other, cursor);
        case Type::unless:
          return !would_match(step + 1, cursor) && branch(instruction.other, cursor);
        case Type::gap:
          return take_gap(step, cursor);
        case Type::accept:
          m_end = cursor;
          return true;
        default:
          return take_run(step, cursor, 0);
      }
    }
  }

  // What looks like a prefix may be the message itself, so each of its words is tried.
  bool go_on_below(size_t step, size_t line) {
    if (!message_may_reach(line)) {
      return false;
    }
    const char wanted = m_pattern.program()[step].symbol;
    const size_t start = m_window.start_of(line);
    for (size_t at = m_window.after_prefix(line) + 1; at-- > start;) {
      const bool may_go_on =
          at == m_window.end_of(line) ||
          (lower(m_window.symbol(at)) == wanted && (at == start || m_window.starts_word(at)));
      if (may_go_on && branch(step, {line, at})) {
        return true;
      }
    }
    return false;
  }

  // A wildcard takes as much of one word as fits.
  bool take_run(size_t step, Cursor cursor, size_t length) {
    const Type type = m_pattern.program()[step].type;
    const auto next = next_own(cursor);
    if (next && length < k_longest_run && fits(type, m_window.symbol(next->at)) &&
        (length == 0 || at_line_end(cursor) || !m_window.starts_word(next->at))) {
      m_taken += m_window.symbol(next->at);
      if (take_run(step, {next->line, next->at + 1}, length + 1)) {
        return true;
      }
      m_taken.pop_back();
    }
    return (length > 0 || type == Type::version) && branch(step + 1, cursor);
  }

  // A gap takes as few symbols as it can.
  bool take_gap(size_t step, Cursor cursor) {
    for (size_t length = 0; !branch(step + 1, cursor); ++length) {
      const auto next = next_own(cursor);
      if (!next || length == k_longest_gap) {
        return false;
      }
      cursor = {next->line, next->at + 1};
    }
    return true;
  }

  const Pattern& m_pattern;
  const Window& m_window;
  std::string m_taken;
  std::vector<Mark> m_marks;
  Cursor m_end;
  int m_branches = 0;
};

}  // namespace

std::optional<Match> match_at(const Pattern& pattern, const Window& window, Cursor start) {
  return Attempt(pattern, window).from(start);
}

}  // namespace provision::doctor
