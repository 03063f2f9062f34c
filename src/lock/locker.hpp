#pragma once

#include "engine/goal.hpp"

namespace provision::lock {

struct Locked {
  Lock lock;  // The caller adds the stack and micromamba.
  Strings warnings;
};

// Asks the real solvers for the goals' packages. It writes only to the cache and to scratch.
Locked make_lock(const Goals& goals, const Services& services);

}  // namespace provision::lock
