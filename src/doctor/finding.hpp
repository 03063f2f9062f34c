#pragma once

#include "util/text.hpp"

namespace provision {

// A known kind of fault, seen on a machine or in a log.
struct Finding {
  std::string id;  // Stable: "libcuda-stub-34".
  std::string cause;
  std::string fix;
  Strings evidence;  // What was seen, a line each.
};

struct Diagnosis {
  std::vector<Finding> findings;  // Root causes first.
  Strings notes;                  // What is harmless, or could not be examined.
};

}  // namespace provision
