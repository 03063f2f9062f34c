#pragma once

#include "stack/wishes.hpp"

// The rules: what a row of the catalog asks of the other parts of a stack.
namespace provision::stack {

// Of an option that has its row. An unconfirmed row's rules only advise.
std::vector<Need> needs_of(const Option& option, const Wishes& wishes, const Catalog& catalog);
std::vector<Need> card_needs(const Value& architecture, const Catalog& catalog);

// A need that no option from these sources meets; with no sources, no option at all.
Need never(std::string on, std::string rule, Strings from = {});
// Turns the requirements on versions into advice.
void soften(std::vector<Need>& needs);

}  // namespace provision::stack
