#pragma once

#include "engine/undo/parts.hpp"

namespace provision {

// What in a conda environment provision did not make, or someone has changed since.
struct UsersWork {
  Strings names;  // Packages and files, for people.
  std::set<Path> files;
};

// `ours` are provision's effects there. `unlisted` are files of its that no record lists yet.
UsersWork users_work_in(const Path& prefix, const Effects& ours, const host::FileView& files,
                        const User& user, const StateFolder& state,
                        const std::set<Path>& unlisted = {});

}  // namespace provision
