#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace provision::versions {

using MarkerValues = std::map<std::string, std::string>;

// Evaluates an environment marker: python_version < "3.9" and os_name != "nt". The result is unset
// if it depends on a variable that `values` lacks. Throws an Error, whose message is the reason
// alone, for wrong syntax.
std::optional<bool> evaluate_marker(std::string_view text, const MarkerValues& values);

}  // namespace provision::versions
