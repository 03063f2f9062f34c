#pragma once

#include <compare>
#include <string_view>

// PEP 440 defines Python's versions and version specifiers.
namespace provision::versions::pep440 {

bool is_valid(std::string_view text);
std::weak_ordering compare(std::string_view a, std::string_view b);

// A specifier is one clause with no blanks: ">=1.2", "==1.*".
bool is_valid_specifier(std::string_view specifier);
// Pre-releases count like any other version.
bool satisfies(std::string_view version, std::string_view specifier);

}  // namespace provision::versions::pep440
