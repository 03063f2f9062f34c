#include "util/versions/conda_constraint.hpp"

#include <fmt/core.h>

#include <array>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/versions/conda.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions {
namespace {

constexpr int k_deepest_nesting = 16;
constexpr std::string_view k_operator_marks = "=<>!~";

std::string checked_version(std::string_view text) {
  if (!conda::is_valid(text)) {
    throw Error(text.empty() ? "a version is missing" : fmt::format("'{}' is not a version", text));
  }
  return std::string(text);
}

// 1.4.5 gives 1.4, which is the series that "~=1.4.5" stays in.
std::string_view without_last_component(std::string_view version) {
  return version.substr(0, version.rfind('.'));
}

}  // namespace

CondaConstraint CondaConstraint::parse(std::string_view text) {
  CondaConstraint constraint = take_list(text, Kind::any_of, 0);
  if (!text.empty()) {
    throw Error(fmt::format("'{}' cannot follow a version", text));
  }
  return constraint;
}

CondaConstraint CondaConstraint::take_list(std::string_view& text, Kind kind, int depth) {
  const std::string_view separator = kind == Kind::any_of ? "|" : ",";
  CondaConstraint list;
  list.m_kind = kind;
  Strings texts;
  for (bool more = true; more; more = take(text, separator)) {
    const CondaConstraint& child = list.m_children.emplace_back(
        kind == Kind::any_of ? take_list(text, Kind::all_of, depth) : take_operand(text, depth));
    const bool needs_parentheses = kind == Kind::all_of && child.m_kind == Kind::any_of;
    texts.push_back(needs_parentheses ? "(" + child.m_text + ")" : child.m_text);
  }
  list.m_text = join(texts, separator);
  return list.m_children.size() == 1 ? list.m_children.front() : list;
}

CondaConstraint CondaConstraint::take_operand(std::string_view& text, int depth) {
  take_while(text, is_blank);
  if (!take(text, "(")) {
    const std::string_view term = trim(take_until(text, "(),|"));
    return term.find_first_of(k_operator_marks) == 0 ? parse_comparison(term) : parse_pattern(term);
  }
  if (depth == k_deepest_nesting) {
    throw Error("its parentheses are nested too deeply");
  }
  CondaConstraint inner = take_list(text, Kind::any_of, depth + 1);
  if (!take(text, ")")) {
    throw Error("a ')' is missing");
  }
  take_while(text, is_blank);
  return inner;
}

CondaConstraint CondaConstraint::parse_comparison(std::string_view text) {
  using Operator = std::pair<std::string_view, Kind>;
  static constexpr std::array k_operators{
      Operator{"=", Kind::prefix},    Operator{"==", Kind::equal},
      Operator{"!=", Kind::unequal},  Operator{"<", Kind::less},
      Operator{"<=", Kind::at_most},  Operator{">", Kind::greater},
      Operator{">=", Kind::at_least}, Operator{"~=", Kind::compatible}};
  CondaConstraint term;
  term.m_text = text;
  const std::string_view sign =
      take_while(text, [](char c) { return k_operator_marks.find(c) != std::string_view::npos; });
  const auto* found = std::ranges::find(k_operators, sign, &Operator::first);
  if (found == k_operators.end()) {
    throw Error(fmt::format("'{}' is not an operator", sign));
  }
  term.m_kind = found->second;
  if (term.m_kind == Kind::compatible) {
    if (!contains(text, ".") || text.ends_with(".*")) {
      throw Error("'~=' needs a version of two or more numbers");
    }
    checked_version(without_last_component(text));
  }
  // conda gives a meaning to ".*" after "!=", and drops it after any other operator.
  if (text.ends_with(".*")) {
    text.remove_suffix(2);
    term.m_kind = term.m_kind == Kind::unequal ? Kind::not_prefix : term.m_kind;
  }
  term.m_operand = checked_version(text);
  return term;
}

CondaConstraint CondaConstraint::parse_pattern(std::string_view text) {
  if (text.ends_with("**")) {
    throw Error("its '*' is doubled");
  }
  CondaConstraint term;
  term.m_text = text;
  const size_t star = text.find('*');
  if (star == std::string_view::npos) {
    term.m_operand = checked_version(text);
  } else if (star > 0 && star + 1 == text.size()) {
    term.m_kind = Kind::prefix;
    term.m_operand = checked_version(text.substr(0, text.ends_with(".*") ? star - 1 : star));
    term.m_text = term.m_operand + ".*";
  } else {
    term.m_kind = Kind::glob;
    term.m_operand = checked_version(text);
  }
  return term;
}

bool CondaConstraint::matches(const Version& version) const {
  const std::string& text = version.str();
  const auto child_matches = [&](const CondaConstraint& child) { return child.matches(version); };
  switch (m_kind) {
    case Kind::any_of:
      return std::ranges::any_of(m_children, child_matches);
    case Kind::all_of:
      return std::ranges::all_of(m_children, child_matches);
    case Kind::glob:
      return matches_glob(m_operand, text);
    case Kind::prefix:
      return conda::starts_with(text, m_operand);
    case Kind::not_prefix:
      return !conda::starts_with(text, m_operand);
    case Kind::compatible:
      return std::is_gteq(conda::compare(text, m_operand)) &&
             conda::starts_with(text, without_last_component(m_operand));
    case Kind::equal:
      return std::is_eq(conda::compare(text, m_operand));
    case Kind::unequal:
      return std::is_neq(conda::compare(text, m_operand));
    case Kind::less:
      return std::is_lt(conda::compare(text, m_operand));
    case Kind::at_most:
      return std::is_lteq(conda::compare(text, m_operand));
    case Kind::greater:
      return std::is_gt(conda::compare(text, m_operand));
    case Kind::at_least:
      return std::is_gteq(conda::compare(text, m_operand));
  }
  return false;
}

}  // namespace provision::versions
