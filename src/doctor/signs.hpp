#pragma once

#include "catalog/catalog.hpp"
#include "doctor/match.hpp"

namespace provision::doctor {

// "card > built|75": each number of the left capture against each of the right. After a bar comes
// what stands in for a capture that is not there.
class Comparison {
 public:
  // Throws an Error.
  static Comparison parse(std::string_view text, const Strings& names);

  [[nodiscard]] bool holds(const Captures& captures) const;

 private:
  std::string m_left;
  std::string m_relation;
  Strings m_right;
};

// One way in which a log tells of a fault, or of something harmless.
struct Sign {
  std::string id;  // Of its row.
  bool harmless = false;
  Pattern text;
  std::optional<Pattern> after;      // Must have come shortly before.
  std::optional<Pattern> not_after;  // Must not have.
  std::optional<Comparison> comparison;
  std::string says;  // Joins the cause, with the captures filled in.
};

// Harmless ones come first. Throws an Error that gives the place of each faulty rule.
std::vector<Sign> read_signs(const stack::Catalog& catalog);

}  // namespace provision::doctor
