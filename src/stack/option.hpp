#pragma once

#include "base/version_range.hpp"
#include "model/value.hpp"

namespace provision::stack {

enum class Strength {
  preferred,  // Guides the choice, silently.
  advised,    // Gives a warning.
  required,
};

// One rule: what an option asks of another part of the stack.
struct Need {
  std::string on;                     // A component, "gpu" or "target".
  std::optional<VersionRange> range;  // Without one, nothing meets it.
  std::string rule;                   // What follows the option's label in a sentence.
  Strength strength = Strength::required;
  Strings from;  // If not empty, it holds only for options from these sources.
};

// One way to have a part of the stack. A card and the target are parts too.
struct Option {
  std::string component;
  std::string version;  // Empty if it is unknown, and then any range takes it.
  std::string from;
  std::string label;
  const Value* row = nullptr;  // Of the catalog.
  std::string build;           // The toolkit that it is built for.
  std::vector<Need> needs;
  size_t tier = 0;  // The rank of its source. A lower one is chosen whenever it can be.
  bool kept = false;
  std::string caveat;             // The warning that choosing it gives.
  std::vector<Version> readings;  // A series counts as its first and as its last release.

  // `exact` is what the rules judge.
  void judge_as(const std::string& exact);
};

using Options = std::vector<Option>;

// A need of `owner` that `other` does not meet.
struct Clash {
  const Option* owner;
  const Need* need;
  const Option* other;

  [[nodiscard]] std::string rule() const { return owner->label + " " + need->rule; }
};

// In both directions.
std::vector<Clash> clashes(const Option& one, const Option& other, Strength at_least);

// The option for a component, or null.
const Option* find_option(const Options& options, std::string_view component);

}  // namespace provision::stack
