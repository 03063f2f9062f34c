#pragma once

#include <string>

namespace provision {

// Returns what Windows or its installer service means by an exit code, or empty text if unknown.
std::string windows_meaning_of(int exit_code);

}  // namespace provision
