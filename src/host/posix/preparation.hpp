#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/process.hpp"

namespace provision::host {

// One thing that a child does between fork and exec. Another thread may have held any lock at the
// fork, so `call` makes system calls only: it allocates nothing and throws nothing.
struct Preparation {
  std::string what;            // It follows "cannot": "enter the folder /srv".
  std::function<bool()> call;  // It returns false, with errno set, if it failed.
};

using Preparations = std::vector<Preparation>;

// These preparations leave the child inside the tree, still as root.
Preparations confinement_preparations(const Confinement& confinement);

}  // namespace provision::host
