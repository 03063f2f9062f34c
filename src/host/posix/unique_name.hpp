#pragma once

#include <functional>
#include <string>

#include "host/posix/descriptor.hpp"

namespace provision::host {

// Offers names that start with `prefix` until `make` finds one free, and returns that one.
// `make` answers as a system call does, with EEXIST for a name in use.
std::string make_with_unique_name(std::string_view prefix,
                                  const std::function<int(const std::string&)>& make,
                                  const Attempt& attempt);

}  // namespace provision::host
