#include "doctor/pattern.hpp"

#include <array>

#include "doctor/window.hpp"
#include "util/error.hpp"

namespace provision::doctor {
namespace {

using Instruction = Pattern::Instruction;
using Type = Instruction::Type;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(message, "docs/doctor.md describes patterns");
}

class Compiler {
 public:
  Compiler(std::string_view text, std::vector<Instruction>& program, Strings& names)
      : m_rest(text), m_program(program), m_names(names) {}

  void compile() {
    sequence();
    if (!m_rest.empty()) {
      refuse(std::string("the pattern has a stray '") + m_rest.front() + "'");
    }
    add(Type::accept);
  }

 private:
  size_t add(Type type, size_t other = 0) {
    m_program.push_back({.type = type, .other = other});
    return m_program.size() - 1;
  }

  bool take(char c) {
    const bool found = m_rest.starts_with(c);
    m_rest.remove_prefix(found ? 1 : 0);
    return found;
  }

  void expect(char c) {
    if (!take(c)) {
      refuse(std::string("the pattern lacks a '") + c + "'");
    }
  }

  std::string name_until(char end) {
    const std::string name(m_rest.substr(0, m_rest.find(end)));
    m_rest.remove_prefix(name.size());
    expect(end);
    return name;
  }

  void sequence() {
    while (!m_rest.empty() && !contains("|]}", m_rest.substr(0, 1))) {
      const char c = m_rest.front();
      m_rest.remove_prefix(1);
      if (c == '[' && take('!')) {
        negation();
      } else if (c == '[') {
        group();
      } else if (c == '{') {
        capture();
      } else if (c == '<') {
        wildcard();
      } else if (is_symbol(c)) {
        m_program.push_back({Type::symbol, lower(c)});
      }
    }
  }

  void alternatives() {
    const size_t fork = add(Type::jump, m_program.size() + 1);
    sequence();
    if (!take('|')) {
      expect(']');
      return;
    }
    const size_t leave = add(Type::jump);
    m_program[fork] = {.type = Type::either, .other = m_program.size()};
    alternatives();
    m_program[leave].other = m_program.size();
  }

  void group() {
    const size_t start = m_program.size();
    alternatives();
    if (take('+')) {
      add(Type::either, m_program.size() + 2);
      add(Type::jump, start);
    }
  }

  void negation() {
    const size_t test = add(Type::unless);
    alternatives();
    add(Type::accept);
    m_program[test].other = m_program.size();
  }

  void capture() {
    const size_t index = m_names.size();
    m_names.push_back(name_until('='));
    add(Type::open, index);
    sequence();
    expect('}');
    add(Type::close, index);
  }

  void wildcard() {
    constexpr std::array k_types{Type::number, Type::version,    Type::word,
                                 Type::gap,    Type::word_start, Type::word_end};
    const Strings known{"number", "version", "word", "gap", "start", "end"};
    const std::string name = name_until('>');
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) {
      throw Error("<" + name + "> is not a wildcard", suggest(name, known));
    }
    add(k_types.at(static_cast<size_t>(found - known.begin())));
  }

  std::string_view m_rest;
  std::vector<Instruction>& m_program;
  Strings& m_names;
};

void find_heads(const std::vector<Instruction>& program, size_t at, std::string head,
                Strings& heads) {
  while (head.size() < Pattern::k_head_size) {
    const Instruction& instruction = program[at++];
    const Type type = instruction.type;
    const bool repeats = type == Type::jump && instruction.other < at;
    if (type == Type::symbol) {
      head += instruction.symbol;
    } else if (type == Type::either) {
      find_heads(program, instruction.other, head, heads);
    } else if ((type == Type::jump && !repeats) || type == Type::unless) {
      at = instruction.other;
    } else if (type != Type::open && type != Type::close && type != Type::word_start) {
      refuse("a pattern must start with four fixed letters or digits");
    }
  }
  add_once(heads, head);
}

}  // namespace

Pattern Pattern::parse(std::string_view text) {
  Pattern pattern;
  Compiler(text, pattern.m_program, pattern.m_names).compile();
  find_heads(pattern.m_program, 0, "", pattern.m_heads);
  return pattern;
}

}  // namespace provision::doctor
