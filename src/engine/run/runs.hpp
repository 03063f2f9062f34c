#pragma once

#include "engine/effect.hpp"
#include "engine/state_folder.hpp"

// Past runs, as their journals tell them.
namespace provision {

using RunNumber = uint64_t;  // From 1.

inline constexpr const char* k_verification_failed = "verification_failed";

struct RunHeader {
  RunNumber number = 0;
  std::string command;  // apply, remove, undo or repair.
  std::string recipe;
  std::string time;
  RunNumber continues = 0;  // The unfinished run that it goes on from.
  std::vector<RunNumber> undoes;
};

struct PastStep {
  std::shared_ptr<const Origin> origin;
  std::string action;
  std::string status;  // done, failed or interrupted; empty if it was killed.
  Effects effects;
};

struct Run : RunHeader {
  // changed, failed, reboot_needed or verification_failed; empty if it was killed.
  std::string outcome;
  std::vector<PastStep> steps;
  std::string damage;  // Why a part of its journal cannot be read.
  RunNumber undone_by = 0;
  size_t lines = 0;  // Of its journal.

  // Whether all of its steps were taken.
  [[nodiscard]] bool is_complete() const {
    return outcome == "changed" || outcome == k_verification_failed;
  }
};

Path run_folder(const StateFolder& state, RunNumber number);
Path journal_file(const StateFolder& state, RunNumber number);

// Throws an Error only for a newer format.
Run parse_journal(const Path& file, std::string_view text);
// Oldest first.
std::vector<Run> read_runs(const StateFolder& state, RunNumber after = 0);

// Gives that outcome to a run that has finished.
void record_failed_verification(const StateFolder& state, RunNumber number);

// The run of that number, with those that it went on from, oldest first. With no number, the last
// that is still in force. Throws an Error if there is none, or it cannot be undone.
std::vector<Run> runs_to_undo(const std::vector<Run>& runs, std::optional<RunNumber> number);
const Run& run_numbered(const std::vector<Run>& runs, RunNumber number);

}  // namespace provision
