#pragma once

#include <cstdint>

#include "base/path.hpp"

namespace provision::host {

// A number that two paths of this machine share if they lie on one file system. For a path that
// cannot be reached, its nearest ancestor's.
uint64_t file_system_of(const Path& path);

}  // namespace provision::host
