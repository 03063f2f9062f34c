#pragma once

#include <optional>
#include <string>

#include "base/path.hpp"

namespace provision {

// A unified diff that `patch` accepts, or one line for binary files. An unset side is a file that
// does not exist.
std::string unified_diff(const Path& path, const std::optional<std::string>& before,
                         const std::optional<std::string>& after);

// All lines of both, each behind ' ', '+' or '-'.
Strings marked_lines(const Strings& before, const Strings& after);

}  // namespace provision
