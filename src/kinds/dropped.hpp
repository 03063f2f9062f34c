#pragma once

#include "engine/ledger/ownership.hpp"

// What an edit of a recipe file has dropped. Blocks, variables, start-up scripts and the files of a
// superseded archive stay in force beside what replaces them, so they do not wait for --prune.
namespace provision {

// Notes which of those things this reading of the recipe names. Returns whether that is news.
bool note_named(Ledger& ledger, const std::string& recipe, const Reading& reading,
                const WantedThings& wanted_things);

// Those of `leftovers` that an earlier text of the file named, with the same choices.
Effects dropped_among(const Effects& leftovers, const Ledger& ledger, const Reading& reading,
                      const Goals& goals, const Named& named, const Services& services);

// The keys of those whose taking back would overwrite someone's change, or needs a lost backup.
std::set<std::string> changed_among(const Effects& effects, const Services& services);

}  // namespace provision
