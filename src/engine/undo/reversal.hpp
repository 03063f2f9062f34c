#pragma once

#include "engine/goal.hpp"

namespace provision {

enum class Manner {
  undo,    // Everything goes back to how it was.
  remove,  // What was made goes, unless something that stays needs it. No version is lowered.
};

struct Reversal {
  Manner manner = Manner::undo;
  Effects effects;          // One for each thing, oldest first.
  Strings wanted_packages;  // Globs on the system's. They stay, with all that they need.
  std::string reason;
};

struct ReversalGoals {
  Goals goals;
  Strings warnings;       // Of steps that were shown as irreversible.
  Strings unrecoverable;  // What should come back and cannot.
};

// What a subject is given to work out an inverse.
struct UndoContext {
  const Reversal& reversal;
  const Services& services;
  Depth depth;
  ReversalGoals& result;  // It takes warnings, and what cannot come back.
};

// The goals that take the effects back, last first. At Depth::solve, package managers are asked
// which of the former versions they still offer.
ReversalGoals goals_of(const Reversal& reversal, const Services& services, Depth depth);

// The goals that fix what killed steps left. It takes the effects of those steps.
Goals repair_goals(const Effects& unfinished_effects, const Services& services);

}  // namespace provision
