#pragma once

#include "engine/effect.hpp"
#include "engine/state_folder.hpp"

// These types describe past runs, as read from their journals.
namespace provision {

using RunNumber = uint64_t;  // Runs are numbered from 1.

inline constexpr const char* k_verification_failed = "verification_failed";

struct RunHeader {
  RunNumber number = 0;
  std::string command;  // It is apply, remove, undo or repair.
  std::string recipe;
  std::string time;
  RunNumber continues = 0;  // It goes on from this unfinished run.
  std::vector<RunNumber> undoes;
};

struct PastStep {
  std::shared_ptr<const Origin> origin;
  std::string action;
  std::string status;  // It is done, failed or interrupted, or empty if the step was killed.
  Effects effects;
};

struct Run : RunHeader {
  // It is changed, failed, reboot_needed or verification_failed, or empty if the run was killed.
  std::string outcome;
  std::vector<PastStep> steps;
  std::string damage;  // This says why a part of its journal cannot be read.
  RunNumber undone_by = 0;
  size_t lines = 0;  // Its journal has this many lines.

  // Returns whether all of its steps were taken.
  [[nodiscard]] bool is_complete() const {
    return outcome == "changed" || outcome == k_verification_failed;
  }
};

Path run_folder(const StateFolder& state, RunNumber number);
Path journal_file(const StateFolder& state, RunNumber number);

// Throws an Error only for a newer format.
Run parse_journal(const Path& file, std::string_view text);
// Returns the oldest first.
std::vector<Run> read_runs(const StateFolder& state, RunNumber after = 0);

// Changes the outcome of a finished run to verification_failed.
void record_failed_verification(const StateFolder& state, RunNumber number);

// Returns the run of that number, with those that it went on from, oldest first. With no number, it
// takes the last that is still in force. Throws an Error if there is none, or it cannot be undone.
std::vector<Run> runs_to_undo(const std::vector<Run>& runs, std::optional<RunNumber> number);
const Run& run_numbered(const std::vector<Run>& runs, RunNumber number);

// This lock allows one run at a time for a root.
class RunLock {
 public:
  // Takes the lock if an earlier run has made it. So a run that changes nothing writes nothing.
  explicit RunLock(const StateFolder& state);
  // Makes and takes the lock. This and the constructor throw an Error that says who holds it.
  void require();

 private:
  host::Files m_files;
  Path m_file;
  std::unique_ptr<host::FileLock> m_lock;
};

std::string describe(const host::LockHolder& holder);

}  // namespace provision
