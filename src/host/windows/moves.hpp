#pragma once

#include "host/files.hpp"
#include "host/windows/walk.hpp"

// Renaming and deleting, where another program may have the file open.
namespace provision::host {

// Offers names in `folder` until `make` finds one free, and returns that one. `make` answers as a
// system call does.
Path make_with_unique_name(const Path& folder, std::string_view prefix,
                           const std::function<bool(const Path&)>& make, const Attempt& attempt);

// These two wait a moment for a virus scanner to let go. A running program or a loaded DLL can be
// renamed but not deleted, so it is put aside until the next boot.
void move_over(const Path& from, const Path& to, bool sync, const Attempt& attempt);
// A file, a link or an empty folder. What is already gone is no error.
void remove_entry(const Path& path, const Attempt& attempt);

}  // namespace provision::host
