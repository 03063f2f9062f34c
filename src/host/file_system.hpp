#pragma once

#include <cstdint>

#include "util/path.hpp"

namespace provision::host {

// A number that two paths of this machine share if they lie on one file system. For a path that
// cannot be reached, its nearest ancestor's.
uint64_t file_system_of(const Path& path);

// Text that differs between a folder and a later one at its path. Empty if there is no folder, or
// its file system does not tell.
std::string creation_stamp(const Path& folder);
// overlayfs makes a folder anew at the first write below it. This brings that forward.
void fix_creation_stamp(const Path& folder);

}  // namespace provision::host
