#pragma once

#include <compare>
#include <string_view>

// rpm-version(7) defines RPM's versions, which have the form [epoch:]version[-release].
namespace provision::versions::rpm {

bool is_valid(std::string_view text);
// A missing epoch is 0, and a missing release sorts before every release.
std::weak_ordering compare(std::string_view a, std::string_view b);
// As in a dependency, a `bound` without a release is equivalent to every release of its version.
std::weak_ordering compare_with_bound(std::string_view version, std::string_view bound);

}  // namespace provision::versions::rpm
