#pragma once

#include "engine/undo/parts.hpp"

namespace provision {

// UsersWork is what provision did not make in a conda environment, or someone has changed since.
struct UsersWork {
  Strings names;  // These name the packages and files in messages.
  std::set<Path> files;
};

// `ours` are provision's effects there. `unlisted` are provision's files that no record lists yet.
UsersWork users_work_in(const Path& prefix, const Effects& ours, const host::FileView& files,
                        const User& user, const StateFolder& state,
                        const std::set<Path>& unlisted = {});

}  // namespace provision
