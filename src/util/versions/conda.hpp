#pragma once

#include <compare>
#include <string_view>

// conda's versions, [epoch!]main[+local]. Their order is not that of PEP 440.
namespace provision::versions::conda {

bool is_valid(std::string_view text);
std::weak_ordering compare(std::string_view a, std::string_view b);
// What "PREFIX.*" means: 1.1 is a prefix of 1.1.5 and of 1.1a1, and not of 1.10.
bool starts_with(std::string_view version, std::string_view prefix);

}  // namespace provision::versions::conda
