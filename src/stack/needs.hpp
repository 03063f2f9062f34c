#pragma once

#include "stack/constraints.hpp"

// These rules say what a row of the catalog asks of the other parts of a stack.
namespace provision::stack {

using Needs = std::vector<Need>;

// The option must have its row. An unconfirmed row's rules only advise.
Needs needs_of(const Option& option, const Constraints& constraints, const Catalog& catalog);
Needs card_needs(const Value& architecture, bool windows_driver, const Catalog& catalog);
// These hold for a driver that has only this kernel module. `where` follows the module in the rule.
Needs module_needs(const std::string& module, const std::string& where, const Catalog& catalog);
// These hold for a framework that is installed with its pairs.
Needs pair_needs(const Option& option);
// These hold for a release that is newer than its row.
Needs later_needs(const Option& option);

// Spells out a bound that is a major version, since "<= 8" does not tell a reader that 8.9 meets
// it.
std::string in_words(const std::string& range);
// Returns the range from `lowest` to the end of its major version.
std::string rest_of_major(const std::string& lowest);

Need need(const std::string& on, const std::string& range, const std::string& reason = "",
          Strength strength = Strength::required, Strings from = {});
Need worded(Need need, std::string rule);
// A firm need follows from the build that provision installs, so it holds even for a doubtful row.
Need firm(Need need);
// Adds a need if the row has a range under `key`.
void add_range(Needs& needs, const Value& row, const char* key, const std::string& on,
               Strength strength = Strength::required);
void add_glibc(Needs& needs, const Value& row);
// No option from these sources meets this need. With no sources, no option meets it at all.
Need never(std::string on, std::string rule, Strings from = {});
// Turns the requirements on versions into advice, but for the firm ones.
void soften(Needs& needs);

}  // namespace provision::stack
