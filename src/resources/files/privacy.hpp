#pragma once

#include "resources/context.hpp"

namespace provision::resources {

// The mode that keeps `wish` from other users, if it holds a secret or is copied from a private
// file and the recipe gives no mode. `state` is that of the file now, and `is_written` says whether
// its content has to change. Throws an Error for a file that others must read.
std::optional<Mode> private_mode_for(const WriteFile& wish, const FileState& state, bool is_written,
                                     const Step& step, const Machine& machine);

// The mode of a folder that is made only because something lies in it.
Mode implied_folder_mode(const Path& folder);

}  // namespace provision::resources
