#pragma once

#include <compare>
#include <string_view>

// deb-version(7) defines Debian's versions.
namespace provision::versions::deb {

bool is_valid(std::string_view text);
std::weak_ordering compare(std::string_view a, std::string_view b);

}  // namespace provision::versions::deb
