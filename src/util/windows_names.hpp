#pragma once

#include <string>
#include <string_view>

// How Windows treats the names of files and variables.
namespace provision {

bool is_drive_letter(char c);

// Upper case, of the same length, for comparing names. Knows the letters of the common Latin,
// Greek and Cyrillic alphabets.
std::string fold_case(std::string_view text);

// Why a file cannot have this name, as in "is a device's name". Empty if it can.
std::string windows_name_fault(std::string_view name);

}  // namespace provision
