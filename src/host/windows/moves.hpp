#pragma once

#include "host/files.hpp"
#include "host/windows/walk.hpp"

// These functions rename and delete files that another program may have open.
namespace provision::host {

// Offers names in `folder` until `make` finds one free, and returns that one. `make` answers as a
// system call does.
Path make_with_unique_name(const Path& folder, std::string_view prefix,
                           const std::function<bool(const Path&)>& make, const Attempt& attempt);

// These two wait a moment for a virus scanner to let go. A running program or a loaded DLL can be
// renamed but not deleted, so it is put aside until the next boot.
void move_over(const Path& from, const Path& to, bool sync, const Attempt& attempt);
// Removes a file, a link or an empty folder. A path that is already gone is no error.
void remove_entry(const Path& path, const Attempt& attempt);

}  // namespace provision::host
