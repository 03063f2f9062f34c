#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/version.hpp"

namespace provision::versions {

// This is the version part of a conda specification: ">=1,<2|3.*". A comma binds tighter than a
// bar.
class CondaConstraint {
 public:
  // Throws an Error whose message is the reason alone.
  static CondaConstraint parse(std::string_view text);

  [[nodiscard]] bool matches(const Version& version) const;
  // The text has no blanks or needless parentheses, and "1.2*" becomes "1.2.*".
  [[nodiscard]] const std::string& str() const { return m_text; }

 private:
  enum class Kind {
    any_of,
    all_of,
    glob,
    prefix,
    not_prefix,
    compatible,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
  };

  static CondaConstraint take_list(std::string_view& text, Kind kind, int depth);
  static CondaConstraint take_operand(std::string_view& text, int depth);
  static CondaConstraint parse_comparison(std::string_view text);
  static CondaConstraint parse_pattern(std::string_view text);

  Kind m_kind = Kind::equal;
  std::string m_text;
  std::string m_operand;
  std::vector<CondaConstraint> m_children;
};

}  // namespace provision::versions
