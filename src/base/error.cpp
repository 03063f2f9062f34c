#include "base/error.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace provision {

std::string Position::line_text() const {
  const auto lines = file ? split_lines(file->text) : std::vector<std::string>{};
  return line >= 1 && static_cast<size_t>(line) <= lines.size() ? lines[line - 1] : "";
}

int Position::character_column() const {
  const std::string before = line_text().substr(0, std::max(column, 1) - 1);
  const auto continues = [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; };
  return column - static_cast<int>(std::ranges::count_if(before, continues));
}

std::string Position::str() const {
  return file ? fmt::format("{}:{}:{}", file->name, line, character_column()) : "the command line";
}

Error::Error(std::string message, std::string hint, Position position)
    : Error(Problem{std::move(message), std::move(hint), std::move(position)}) {}

Error::Error(Problem problem) : m_problems{std::move(problem)} {}

Error::Error(std::vector<Problem> problems) : m_problems(std::move(problems)) {}

const char* Error::what() const noexcept {
  return m_problems.empty() ? "" : m_problems.front().message.c_str();
}

void Error::locate(const Position& position) {
  for (auto& problem : m_problems) {
    if (!problem.position.file) {
      problem.position = position;
    }
  }
}

void Problems::add(std::string message, std::string hint, Position position) {
  add(Error(std::move(message), std::move(hint), std::move(position)));
}

void Problems::add(Error error, const Position& fallback) {
  error.locate(fallback);
  for (const auto& problem : error.problems()) {
    const bool known = std::ranges::any_of(m_problems, [&](const Problem& other) {
      return other.message == problem.message && other.position.str() == problem.position.str();
    });
    if (!known) {
      m_problems.push_back(problem);
    }
  }
}

void Problems::throw_if_any() const {
  if (!m_problems.empty()) {
    throw Error(m_problems);
  }
}

}  // namespace provision
