#pragma once

#include "fetch/http.hpp"
#include "host/process.hpp"
#include "util/error.hpp"

namespace provision::fetch {

// A fault explains a bad answer.
struct Fault {
  enum class Kind { lasting, passing, unreachable } kind = Kind::lasting;
  std::string reason;
  std::string hint;
};

Fault diagnose(const Answer& answer);

inline void stop_if_interrupted() {
  if (host::interrupted()) {
    throw Interrupted("interrupted", "run the same command again: it goes on from here");
  }
}

}  // namespace provision::fetch
