#pragma once

#include "engine/context.hpp"
#include "recipe/recipe.hpp"

namespace provision {

// Returns a mode that keeps the file from other users, if it holds a secret or is copied from a
// private file and the recipe gives no mode. `state` is that of the file now, and `is_written` says
// whether its content has to change. Throws an Error for a file that others must read.
std::optional<Mode> private_mode_for(const WriteFile& desired, const FileState& state,
                                     bool is_written, const Step& step, const Machine& machine);

// Returns whether `download` is a file of this machine that not everyone may read.
bool is_private_source(const Download& download);
// Returns whether the files of an `archive` resource are kept from other users, as its source is.
bool is_private_archive(const Resource& resource, const Unpack& unpack);

// Returns the mode for a folder that is made only because something lies in it.
Mode implied_folder_mode(const Path& folder);

}  // namespace provision
