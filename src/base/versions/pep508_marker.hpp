#pragma once

#include <string_view>

namespace provision::versions {

// Checks the syntax of an environment marker: python_version < "3.9" and os_name != "nt".
// Throws an Error whose message is the reason alone.
void require_valid_marker(std::string_view text);

}  // namespace provision::versions
