#pragma once

#include <gmock/gmock.h>

#include "engine/files/file_goal.hpp"
#include "engine/ledger/ownership.hpp"
#include "engine/run/executor.hpp"
#include "support/fake_disk.hpp"
#include "support/fake_runner.hpp"

namespace provision {

// This maps each path to its mode, owner and content.
using Snapshot = std::map<std::string, std::string>;

// A machine in memory, on which root provisions for the user alice. It calls the engine in the
// order that app/runner.cpp does, and each run learns of earlier ones from the disk alone.
class FakeMachine {
 public:
  FakeMachine();

  // Each of these repairs what a killed run left, and then returns the report of its own run.
  // They throw an Error for a refusal, or for a fault outside a step.
  Report apply(const std::string& recipe, Goals goals);
  Report remove(const std::string& recipe);
  Report undo(std::optional<RunNumber> number = {});

  // Returns the name or path of all that pruning would take away, if the recipe had only `goals`.
  Strings leftovers(const std::string& recipe, const Goals& goals = {});

  // The goal's id is its path.
  [[nodiscard]] std::unique_ptr<Goal> goal(const WantedFile& wanted) const;
  [[nodiscard]] Goals goals(const std::vector<WantedFile>& wanted) const;

  // Writes a file as a user would, with no record.
  void put(const char* path, std::string_view text, const Permissions& permissions = {}) const;
  [[nodiscard]] std::optional<std::string> read(const char* path) const;
  // It leaves out the state folder and /tmp.
  [[nodiscard]] Snapshot snapshot() const;

  FakeDrive drive;
  host::Files files = files_on(drive);
  FakeRunner runner;
  Machine machine;
  StateFolder state{Path("/state"), machine};
  bool allows_destructive = false;
  Plan plan;  // It is that of the last run, with the warnings of its reversal.

 private:
  void repair(LedgerFile& ledger_file);
  Report take_back(LedgerFile& ledger_file, const Reversal& reversal, const RunHeader& header);
  Report run(LedgerFile& ledger_file, const Goals& goals, RunHeader header);

  ToolEnvironment m_tools{machine, Path("/cache"), {}, runner};
  EventSink m_events = [](const Event& /*event*/) {};
  fetch::Downloader m_downloader{fetch::Cache(Path("/cache/downloads")), {}, m_events};
  Services m_services{machine, state, m_downloader, m_tools, m_events};
};

// Returns the name or path of each effect in the journals, oldest first.
Strings journaled(const StateFolder& state);

inline WriteFile file_with(const char* path, std::string text) {
  return {Path(path), std::move(text)};
}

inline auto is_refused_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace provision
