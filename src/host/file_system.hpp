#pragma once

#include <cstdint>

#include "util/path.hpp"

namespace provision::host {

// Returns a number that two paths of this machine share if they lie on one file system. A path that
// cannot be reached gets its nearest ancestor's.
uint64_t file_system_of(const Path& path);

// Returns text that differs between a folder and a later one at its path. It is empty if there is
// no folder, or its file system does not tell.
std::string creation_stamp(const Path& folder);
// overlayfs recreates a folder at the first write below it, which changes its stamp. This makes
// that happen now.
void fix_creation_stamp(const Path& folder);

}  // namespace provision::host
