#pragma once

#include "engine/ledger/ownership.hpp"
#include "engine/plan/plan.hpp"

// These functions find what an edit of a recipe file has dropped. Blocks, variables, start-up
// scripts and the files of a superseded archive would stay in force beside what replaces them, so
// they are removed without --prune.
namespace provision {

// Records which of those things this reading of the recipe names. Returns whether that is new.
bool note_named(Ledger& ledger, const std::string& recipe, const Reading& reading,
                const WantedThings& wanted_things);

// Returns the `leftovers` that an earlier text of the file named, under the same choices.
Effects dropped_among(const Effects& leftovers, const Ledger& ledger, const Reading& reading,
                      const Goals& goals, const Named& named, const Services& services);

// Returns the keys of the effects whose undo would overwrite a change, or needs a lost backup.
std::set<std::string> changed_among(const Effects& effects, const Services& services);

// Appends the steps, and their goals, that make a plan's changes take effect where no resource does
// so: restarts of services, a reload of systemd's units, and a reboot.
void add_follow_ups(Plan& plan, Goals& goals, const std::string& recipe, const Services& services);

}  // namespace provision
