#pragma once

#include "util/text.hpp"

namespace provision {

// This holds the names of some packages, and of all that they depend on.
struct Needed {
  Strings installed;
  Strings missing;  // Only dependencies are listed here.
};

}  // namespace provision
