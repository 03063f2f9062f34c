#include "util/version_range.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/versions/dotted.hpp"
#include "util/versions/rpm.hpp"
#include "util/versions/scan.hpp"

namespace provision {
namespace {

constexpr const char* k_range_hint = R"(give a version, a wildcard such as 1.2*, or ">= 1.2, < 2")";

// "10.x", "10.*" and "10.x.x" all give "10".
std::string_view without_wildcards(std::string_view series) {
  while (series.ends_with(".x") || series.ends_with(".X") || series.ends_with(".*")) {
    series.remove_suffix(2);
  }
  const std::string_view stem = series.substr(0, series.size() - 1);
  return series.ends_with('*') && versions::dotted::is_valid(stem) ? stem : series;
}

std::weak_ordering compare_with_bound(const Version& version, std::string_view bound) {
  switch (version.scheme()) {
    case Scheme::dotted:
      return versions::dotted::compare_with_series(version.str(), bound);
    case Scheme::rpm:
      return versions::rpm::compare_with_bound(version.str(), bound);
    default:
      return version <=> Version::parse(version.scheme(), bound);
  }
}

// dnf installs 1:387.26-2 when it is asked for 387.26.
Version as_named_by(const Version& version, std::string_view name) {
  const size_t colon = version.str().find(':');
  if (version.scheme() != Scheme::rpm || colon == std::string::npos || contains(name, ":")) {
    return version;
  }
  return Version::parse(Scheme::rpm, version.str().substr(colon + 1));
}

}  // namespace

VersionRange VersionRange::parse(Scheme scheme, std::string_view text) {
  VersionRange range;
  range.m_scheme = scheme;
  range.m_text = trim(text);
  if (range.m_text == "latest" || range.m_text == "*") {
    return range;
  }
  for (const auto& bound : split(text, ',')) {
    if (trim(bound).empty()) {
      throw Error(fmt::format("'{}' lacks a version", printable(text)), k_range_hint);
    }
    range.m_bounds.push_back(parse_bound(scheme, trim(bound)));
  }
  return range;
}

VersionRange::Bound VersionRange::parse_bound(Scheme scheme, std::string_view text) {
  using Sign = std::pair<std::string_view, Relation>;
  static constexpr std::array k_signs{Sign{"", Relation::equal},    Sign{"=", Relation::equal},
                                      Sign{"==", Relation::equal},  Sign{"!=", Relation::unequal},
                                      Sign{"<", Relation::less},    Sign{"<=", Relation::at_most},
                                      Sign{">", Relation::greater}, Sign{">=", Relation::at_least}};
  std::string_view rest = text;
  const std::string_view sign = versions::take_while(
      rest, [](char c) { return c == '<' || c == '>' || c == '=' || c == '!' || c == '~'; });
  const auto* found = std::ranges::find(k_signs, sign, &Sign::first);
  if (found == k_signs.end()) {
    throw Error(fmt::format("'{}' is not a comparison", sign), "use <, <=, >, >=, = or !=");
  }
  rest = trim(rest);
  if (rest.empty()) {
    throw Error(fmt::format("'{}' lacks a version", printable(text)), k_range_hint);
  }
  if (scheme == Scheme::dotted) {
    return {found->second, Version::parse(scheme, without_wildcards(rest)).str()};
  }
  if (!provision::contains(rest, "*")) {
    return {found->second, Version::parse(scheme, rest).str()};
  }
  if (found->second != Relation::equal) {
    throw Error(fmt::format("'{}' compares with a wildcard", printable(text)), k_range_hint);
  }
  if (!is_word(rest, ".+~^:-_!*") || rest.starts_with('-')) {
    throw Error(fmt::format("'{}' is not a version pattern", printable(rest)), k_range_hint);
  }
  return {Relation::glob, std::string(rest)};
}

bool VersionRange::holds(const Bound& bound, const Version& version) {
  switch (bound.relation) {
    case Relation::glob:
      return matches_glob(bound.text, as_named_by(version, bound.text).str());
    case Relation::equal:
      return std::is_eq(compare_with_bound(as_named_by(version, bound.text), bound.text));
    case Relation::unequal:
      return std::is_neq(compare_with_bound(as_named_by(version, bound.text), bound.text));
    case Relation::less:
      return std::is_lt(compare_with_bound(version, bound.text));
    case Relation::at_most:
      return std::is_lteq(compare_with_bound(version, bound.text));
    case Relation::greater:
      return std::is_gt(compare_with_bound(version, bound.text));
    case Relation::at_least:
      return std::is_gteq(compare_with_bound(version, bound.text));
  }
  return false;
}

bool VersionRange::contains(const Version& version) const {
  if (!is_any() && version.scheme() != m_scheme) {
    throw std::logic_error(
        fmt::format("{} and {} are of different schemes", m_text, version.str()));
  }
  return std::ranges::all_of(m_bounds, [&](const Bound& bound) { return holds(bound, version); });
}

bool VersionRange::is_named() const {
  return std::ranges::any_of(m_bounds, [](const Bound& bound) {
    return bound.relation == Relation::equal || bound.relation == Relation::glob;
  });
}

}  // namespace provision
