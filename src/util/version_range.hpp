#pragma once

#include <string>
#include <vector>

#include "util/version.hpp"

namespace provision {

// This is the `version` of a recipe: "1.2-3", "1.2*", ">= 1.2", ">= 1.2, < 2", "latest" or "*". For
// deb and rpm a bare version is exact; under `dotted` it means that series ("10.1" takes 10.1.243,
// and not 10.10), as do "10.1.x" and "10.1.*". There every bound is a series, so "<= 10.1" takes
// 10.1.243 and "> 10.1" does not. An rpm bound without a release takes any release; as in dnf, a
// bare rpm version or wildcard without an epoch takes any epoch.
class VersionRange {
 public:
  // Throws an Error for anything else.
  static VersionRange parse(Scheme scheme, std::string_view text);

  [[nodiscard]] bool contains(const Version& version) const;
  [[nodiscard]] bool is_any() const { return m_bounds.empty(); }
  // A bare version or a wildcard names what the recipe wants, whichever version would be preferred.
  [[nodiscard]] bool is_named() const;
  [[nodiscard]] const std::string& str() const { return m_text; }

 private:
  enum class Relation { equal, glob, less, at_most, greater, at_least, unequal };
  struct Bound {
    Relation relation;
    std::string text;
  };

  static Bound parse_bound(Scheme scheme, std::string_view text);
  static bool holds(const Bound& bound, const Version& version);

  Scheme m_scheme = Scheme::dotted;
  std::string m_text;
  std::vector<Bound> m_bounds;
};

}  // namespace provision
