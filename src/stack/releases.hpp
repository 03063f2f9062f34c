#pragma once

#include "stack/constraints.hpp"
#include "util/text.hpp"
#include "util/version_range.hpp"

namespace provision::stack {

// This is a version of a component, and the row that tells about it.
struct Release {
  std::string version;
  const Value* row = nullptr;
  const Installed* installed = nullptr;
  enum class Knowledge { listed, between, newer } knowledge = Knowledge::listed;
  // If the version lies between two rows, this is the one that it does not borrow.
  const Value* earlier = nullptr;
};

using Releases = std::vector<Release>;

// The newest comes first.
Releases releases_in(const std::vector<Value>& rows);

// Stands in for the row of a release that the catalog lacks.
const Value& no_row();

// Pairs each version with its row of `known`. With `or_earlier`, a version that has none takes the
// last row before it of the same major version.
Releases with_rows(const Strings& versions, const Releases& known, bool or_earlier);

// Returns the releases of `known` that `constraint` admits, each as exact as the constraint makes
// it, and what is installed from `from` (from anywhere, if that is empty). A version that is named
// or installed and not known borrows the nearest row, if it is newer than all or shares `depth`
// numbers with one.
Releases admitted(const Releases& known, const Constraint& constraint, const std::string& from,
                  size_t depth);

// These functions handle dotted versions, which may stand for a whole series.

inline constexpr const char* k_above_all = "9999";

inline Version dotted(std::string_view text) {
  return Version::parse(Scheme::dotted, text);
}

inline bool is_in_range(std::string_view version, std::string_view range) {
  return VersionRange::parse(Scheme::dotted, range).contains(dotted(version));
}

// Returns "3.11" for the first two numbers of "3.11.4".
inline std::string first_numbers(std::string_view version, size_t count) {
  size_t end = 0;
  for (size_t taken = 0; taken < count && end != std::string_view::npos; ++taken) {
    end = version.find('.', taken == 0 ? 0 : end + 1);
  }
  return std::string(version.substr(0, end));
}

inline bool is_within(const std::string& version, const std::string& series) {
  return version.starts_with(series) &&
         (version.size() == series.size() || version[series.size()] == '.');
}

// Returns "2.3.1" for "2.3.1+cu118" and "2.3.1rc2", and empty text if it starts with no number.
inline std::string leading_version(std::string_view text) {
  text = text.substr(0, text.find_first_not_of("0123456789."));
  Strings numbers = split(text, '.');
  numbers.erase(std::ranges::find(numbers, ""), numbers.end());
  return join(numbers, ".");
}

// Returns "2.7" for "2.6".
inline std::string next_series(const std::string& version) {
  Strings numbers = split(version, '.');
  numbers.back() = std::to_string(parse_number(numbers.back()).value_or(0) + 1);
  return join(numbers, ".");
}

// A release candidate looks like "2.6.0rc2".
inline bool is_candidate(const std::string& text) {
  const std::string release = leading_version(text);
  return split(release, '.').size() == 3 && text.starts_with(release + "rc") &&
         parse_number(text.substr(release.size() + 2));
}

}  // namespace provision::stack
