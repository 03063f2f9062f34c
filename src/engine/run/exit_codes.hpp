#pragma once

#include <string>

namespace provision {

// What Windows or its installer service means by an exit code. Empty if that is not known.
std::string windows_meaning_of(int exit_code);

}  // namespace provision
