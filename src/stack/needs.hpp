#pragma once

#include "stack/constraints.hpp"

// The rules: what a row of the catalog asks of the other parts of a stack.
namespace provision::stack {

// Of an option that has its row. An unconfirmed row's rules only advise.
std::vector<Need> needs_of(const Option& option, const Constraints& constraints,
                           const Catalog& catalog);
std::vector<Need> card_needs(const Value& architecture, bool windows_driver,
                             const Catalog& catalog);
// Of a driver that has only this kernel module. `where` follows that in the rule.
std::vector<Need> module_needs(const std::string& module, const std::string& where,
                               const Catalog& catalog);
// Of a PyTorch that comes with torchvision or torchaudio.
std::vector<Need> pair_needs(const Option& option);
// Of a release that is newer than its row.
std::vector<Need> later_needs(const Option& option);

// A need that no option from these sources meets; with no sources, no option at all.
Need never(std::string on, std::string rule, Strings from = {});
// Turns the requirements on versions into advice, but for the firm ones.
void soften(std::vector<Need>& needs);

}  // namespace provision::stack
