#pragma once

#include "host/files.hpp"

namespace provision::host {

// Root trusts what its state and cache hold, so it throws an Error, which names `flag`, if another
// user could have filled `folder`. One that does not exist yet is fine.
void require_own_folder(const Path& folder, std::string_view flag, const FileView& files = Files());

}  // namespace provision::host
