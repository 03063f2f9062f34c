#pragma once

#include "host/windows/win32.hpp"

// Reads below HKEY_LOCAL_MACHINE. What cannot be read counts as not there.
namespace provision::host {

bool has_machine_key(const std::string& key);
// Returns the first text of a value that holds several.
std::string machine_text(const std::string& key, const std::string& name);
std::optional<uint32_t> machine_number(const std::string& key, const std::string& name);

}  // namespace provision::host
