#pragma once

#include "engine/goal.hpp"

namespace provision {

enum class Manner {
  undo,    // Everything goes back to how it was.
  remove,  // What was made goes, unless something that stays needs it. No version is lowered.
};

struct Reversal {
  Manner manner = Manner::undo;
  Effects effects;          // Each thing has one, and the oldest comes first.
  Strings wanted_packages;  // System packages that match these globs stay, with all that they need.
  std::string reason;
};

struct ReversalGoals {
  Goals goals;
  Strings warnings;       // These are about steps that were shown as irreversible.
  Strings unrecoverable;  // These things should come back and cannot.
};

// A subject gets this to work out an inverse.
struct UndoContext {
  const Reversal& reversal;
  const Services& services;
  Depth depth;
  ReversalGoals& result;  // It takes warnings, and what cannot come back.
};

// Returns the goals that take the effects back, last first. At Depth::solve, package managers are
// asked which of the former versions they still offer.
ReversalGoals goals_of(const Reversal& reversal, const Services& services, Depth depth);

// Returns the goals that fix what killed steps left. It takes the effects of those steps.
Goals repair_goals(const Effects& unfinished_effects, const Services& services);

}  // namespace provision
