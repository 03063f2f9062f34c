#pragma once

#include "engine/goal.hpp"

namespace provision::lock {

struct Locked {
  Lock lock;  // With no stack and no micromamba.
  Strings warnings;
};

// Asks the real solvers what the goals come to. It writes only to the cache and to scratch.
Locked make_lock(const Goals& goals, const Services& services);

}  // namespace provision::lock
