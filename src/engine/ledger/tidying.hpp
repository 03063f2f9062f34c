#pragma once

#include "engine/ledger/ledger.hpp"

// These functions measure old runs and the cache, and find what can be deleted.
namespace provision {

struct Stored {
  Path path;
  uint64_t bytes = 0;    // This includes all that lies below it.
  int64_t modified = 0;  // This is the latest time of any of those files.
};

uint64_t bytes_of(const std::vector<Stored>& items);
// Lists only what provision puts there, whatever else the folder holds.
std::vector<Stored> cached_in(const Path& cache_directory);
std::vector<Stored> backups_in(const StateFolder& state);
Stored measured(const Path& path);

// Drops from the ledger what only an undo of a run before `first_kept` could bring back.
void forget_before(Ledger& ledger, RunNumber first_kept);
// Returns the backups that neither the ledger nor any of `kept` can ask for.
std::vector<Stored> unused_backups(const StateFolder& state, const Ledger& ledger,
                                   const std::vector<Run>& kept);

}  // namespace provision
