#pragma once

#include "util/text.hpp"

namespace provision::doctor {

// A pattern finds the words of a message however a log has wrapped them. docs/doctor.md gives the
// syntax. RE2 cannot run these patterns, because [!...] needs look-ahead with backtracking.
class Pattern {
 public:
  static constexpr size_t k_head_size = 4;

  struct Instruction {
    enum class Type {
      symbol,
      number,
      version,
      word,
      gap,
      word_start,
      word_end,
      either,  // This tries the next instruction, and then `other`.
      jump,
      unless,  // This goes to `other` if what starts at the next instruction does not match.
      open,
      close,
      accept
    };

    Type type = Type::accept;
    char symbol = '\0';
    size_t other = 0;  // For open and close, this is the index of the name.
  };

  // Throws an Error.
  static Pattern parse(std::string_view text);

  // Each match starts with one of these, which are in lower case.
  [[nodiscard]] const Strings& heads() const { return m_heads; }
  [[nodiscard]] const Strings& names() const { return m_names; }
  [[nodiscard]] const std::vector<Instruction>& program() const { return m_program; }

 private:
  std::vector<Instruction> m_program;
  Strings m_names;
  Strings m_heads;
};

}  // namespace provision::doctor
