#include "util/error.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/text.hpp"

namespace provision {
namespace {

// Nobody reads more problems than this, and gathering thousands takes minutes.
constexpr size_t k_most_problems = 100;

bool is_same_place(const Position& a, const Position& b) {
  if (!a.file || !b.file) {
    return a.file == b.file;
  }
  return a.line == b.line && a.column == b.column && a.file->name == b.file->name;
}

}  // namespace

std::string Position::line_text() const {
  std::string_view rest = file && line >= 1 ? std::string_view(file->text) : "";
  for (int skipped = 1; skipped < line && !rest.empty(); ++skipped) {
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  rest = rest.substr(0, rest.find('\n'));
  return std::string(rest.substr(0, rest.size() - (rest.ends_with('\r') ? 1 : 0)));
}

int Position::character_column() const {
  const std::string before = line_text().substr(0, std::max(column, 1) - 1);
  return column - static_cast<int>(std::ranges::count_if(before, continues_character));
}

std::string Position::str() const {
  return file ? fmt::format("{}:{}:{}", file->name, line, character_column()) : "the command line";
}

Failure::Failure(std::string message, std::string hint, Position position)
    : Failure(Problem{std::move(message), std::move(hint), std::move(position)}) {}

Failure::Failure(Problem problem) : m_problems{std::move(problem)} {}

Failure::Failure(std::vector<Problem> problems) : m_problems(std::move(problems)) {}

const char* Failure::what() const noexcept {
  return m_problems.empty() ? "" : m_problems.front().message.c_str();
}

void Failure::locate(const Position& position) {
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
  if (m_problems.size() >= k_most_problems) {
    m_problems.resize(k_most_problems);
    m_problems.push_back({fmt::format("there are more than these {} problems", k_most_problems),
                          "fix them, and the rest will be shown"});
    throw_if_any();
  }
  error.locate(fallback);
  for (const auto& problem : error.problems()) {
    const bool known = std::ranges::any_of(m_problems, [&](const Problem& other) {
      return other.message == problem.message && is_same_place(other.position, problem.position);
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
