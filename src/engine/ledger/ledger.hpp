#pragma once

#include <list>

#include "engine/run/runs.hpp"

namespace provision {

struct Owner {
  std::string recipe;
  RunNumber since = 0;  // 0 if it found the thing there.
  RunNumber until = 0;  // 0 while it owns it. Undoing that run makes it so again.
};

// A recipe file as one run read it. Both are short hashes.
struct Reading {
  std::string choices;  // Of the file's path, its variables and its extras.
  std::string text;     // Of the file and those that it includes.

  bool operator==(const Reading&) const = default;
};

// A thing that provision made, from its state before that to the last that provision gave it.
struct Holding {
  Effect effect;
  std::vector<Owner> owners;
  std::vector<Reading> named_by;  // The last for each set of choices; only if an edit can drop it.

  [[nodiscard]] Strings recipes() const;  // Those that own it now.
  [[nodiscard]] bool is_in_force() const;
  void add_owner(const std::string& recipe, RunNumber since);
  void drop_owner(const std::string& recipe, RunNumber until);
};

// The journals' sum: which recipe owns what, and what killed steps have left to repair.
struct Ledger {
  RunNumber through = 0;        // The last run that it covers.
  RunHeader unfinished;         // The last run, if nothing has completed its work yet.
  std::list<Holding> holdings;  // Oldest first.
  Effects unfinished_effects;
  std::map<RunNumber, size_t> journal_lines;  // Only this tells a cut journal from a killed run's.
  std::map<std::string, Path> recipe_files;   // By name, the file that last made a change.

  // Takes in the runs that came after `through`.
  void add(const std::vector<Run>& runs);
};

// All runs. One whose journal has less than the ledger took from it is marked as damaged.
std::vector<Run> checked_runs(const StateFolder& state, const Ledger& ledger);

// Throws an Error for damage, or for a newer format.
Ledger parse_ledger(const Path& file, std::string_view text);
std::string text_of(const Ledger& ledger);

// The ledger with the state folder that keeps it.
class LedgerFile {
 public:
  // One that is lost or damaged is made again from its spare and the later journals.
  explicit LedgerFile(const StateFolder& state);

  Ledger ledger;
  Strings warnings;
  bool is_changed = false;  // Since it was read or saved.

  void catch_up();
  // The caller holds the run lock.
  void save();
  // Before journals are deleted, so that their sum is still in two places.
  void save_with_spare();

 private:
  bool read(const Path& file);

  const StateFolder& m_state;
};

}  // namespace provision
