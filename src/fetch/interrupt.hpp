#pragma once

#include "util/error.hpp"
#include "host/process.hpp"

namespace provision::fetch {

inline void stop_if_interrupted() {
  if (host::interrupted()) {
    throw Error("interrupted", "run the same command again: it goes on from here");
  }
}

}  // namespace provision::fetch
