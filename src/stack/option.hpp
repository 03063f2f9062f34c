#pragma once

#include "catalog/frameworks.hpp"
#include "recipe/value.hpp"
#include "util/version_range.hpp"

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
  Strings from;              // If not empty, it holds only for options from these sources.
  bool firm = false;         // It holds even where the rest of its row is in doubt.
  bool is_sentence = false;  // The rule does without the label.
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
  std::string caveat;                    // The warning that choosing it gives.
  const Framework* framework = nullptr;  // It is null for any other component.
  std::vector<Version> readings;         // A series counts as its first and as its last release.

  // `exact` is what the rules judge.
  void judge_as(const std::string& exact);
};

using Options = std::vector<Option>;

// A need of `owner` that `other` does not meet.
struct Clash {
  const Option* owner;
  const Need* need;
  const Option* other;

  [[nodiscard]] std::string rule() const {
    return need->is_sentence ? need->rule : owner->label + " " + need->rule;
  }
};

// In both directions.
std::vector<Clash> clashes(const Option& one, const Option& other, Strength at_least);

// Whether neither has a required need that the other does not meet.
bool agree(const Option& one, const Option& other);

// The option for a component, or null.
const Option* find_option(const Options& options, std::string_view component);
const Option* find_option(const Options& options, Packaging packaging);

}  // namespace provision::stack
