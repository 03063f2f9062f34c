#pragma once

#include "util/text.hpp"

namespace provision {

// A finding is a known kind of fault, seen on a machine or in a log.
struct Finding {
  std::string id;  // The id is stable, such as "libcuda-stub-34".
  std::string cause;
  std::string fix;
  Strings evidence;  // Each line says what was seen.
};

struct Diagnosis {
  std::vector<Finding> findings;  // Root causes come first.
  Strings notes;                  // These say what is harmless, or could not be examined.
};

}  // namespace provision
