#pragma once

#include "base/text.hpp"

namespace provision::resources {

// The names of some packages, and of all that they depend on.
struct Needed {
  Strings installed;
  Strings missing;  // Dependencies only.
};

}  // namespace provision::resources
