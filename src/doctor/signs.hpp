#pragma once

#include "catalog/catalog.hpp"
#include "doctor/match.hpp"

namespace provision::doctor {

// A comparison such as "card > built|75" tests the left capture against each number of the right
// one. The value after the bar stands in for a missing capture. "card runs built" holds if a card
// of that compute capability runs the code for any one of the numbers.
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

// A sign is one way in which a log shows a fault, or something harmless.
struct Sign {
  std::string id;  // This is the id of the sign's row.
  bool harmless = false;
  Pattern text;
  std::optional<Pattern> after;      // This must have matched shortly before.
  std::optional<Pattern> not_after;  // This must not have matched shortly before.
  std::optional<Comparison> comparison;
  std::string says;  // This is added to the cause, with the captures filled in.
};

// Harmless signs come first. Throws an Error that gives the place of each faulty rule.
std::vector<Sign> read_signs(const stack::Catalog& catalog);

}  // namespace provision::doctor
