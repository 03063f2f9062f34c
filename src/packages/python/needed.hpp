#pragma once

#include "util/text.hpp"

namespace provision {

// The names of some packages, and of all that they depend on.
struct Needed {
  Strings installed;
  Strings missing;  // Dependencies only.
};

}  // namespace provision
