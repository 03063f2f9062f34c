#pragma once

#include <compare>
#include <string_view>

namespace provision::versions::dotted {

bool is_valid(std::string_view text);
std::weak_ordering compare(std::string_view a, std::string_view b);
// Looks at only as many numbers as `series` has: 10.1.243 is equivalent to the series 10.1.
std::weak_ordering compare_with_series(std::string_view version, std::string_view series);

}  // namespace provision::versions::dotted
