#pragma once

#include "host/process.hpp"
#include "util/error.hpp"

namespace provision::fetch {

inline void stop_if_interrupted() {
  if (host::interrupted()) {
    throw Interrupted("interrupted", "run the same command again: it goes on from here");
  }
}

}  // namespace provision::fetch
