#pragma once

#include "fetch/http.hpp"

namespace provision::fetch {

// A fault explains a bad answer.
struct Fault {
  enum class Kind { lasting, passing, unreachable } kind = Kind::lasting;
  std::string reason;
  std::string hint;
};

Fault diagnose(const Answer& answer);

}  // namespace provision::fetch
