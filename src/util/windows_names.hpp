#pragma once

#include <string>
#include <string_view>

// These functions follow Windows's rules for the names of files and variables.
namespace provision {

bool is_drive_letter(char c);

// Returns the text in upper case and of the same length, for comparing names. It knows the letters
// of the common Latin, Greek and Cyrillic alphabets.
std::string fold_case(std::string_view text);

// Says why a file cannot have this name, as in "is a device's name". A valid name gives "".
std::string windows_name_fault(std::string_view name);

}  // namespace provision
