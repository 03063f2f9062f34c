#pragma once

#include <compare>
#include <string_view>

// conda's versions have the form [epoch!]main[+local]. Their order differs from PEP 440's.
namespace provision::versions::conda {

bool is_valid(std::string_view text);
std::weak_ordering compare(std::string_view a, std::string_view b);
// This is the test for "PREFIX.*": 1.1 is a prefix of 1.1.5 and of 1.1a1, but not of 1.10.
bool starts_with(std::string_view version, std::string_view prefix);

}  // namespace provision::versions::conda
