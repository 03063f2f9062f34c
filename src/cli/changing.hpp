#pragma once

#include "cli/commands.hpp"
#include "cli/documents.hpp"
#include "cli/project.hpp"
#include "engine/run/run_lock.hpp"

// What the commands that change the machine share.
namespace provision::cli {

// Throws an Error unless the user agrees, or nobody is there to ask.
void require_consent(const std::string& question, const Options& options, Console& console);

// A command's runs on one machine, under its lock.
class Changer {
 public:
  Changer(Workspace& workspace, const Options& options, Console& console);

  // Fixes what a killed run left, as a plan and a run of its own. Returns false if that fails.
  bool repair();
  // Shows the plan and takes its steps. With none to take, it only brings the ledger up to date.
  void carry_out(const Plan& plan, const std::vector<RunNumber>& undoes = {});
  // Says what was done and what was not.
  Exit report_failure();
  // What the user has to do for the changes to show.
  [[nodiscard]] Lines advice() const;
  // With the repair's steps first.
  [[nodiscard]] std::string document() const;

  Outcome outcome;

 private:
  RunNumber run(const std::string& command, const Goals& goals,
                const std::vector<RunNumber>& undoes);
  void settle_owners(RunNumber run);
  void note_source(RunNumber run);
  void save_ledger();
  void save_hashes() const;

  Workspace& m_workspace;
  const Options& m_options;
  Console& m_console;
  RunLock m_lock;
  Plan m_plan;
  std::vector<Step> m_repairs;
};

// For chores after the first change, when an error could no longer be a refusal.
void warn_of_failure(Console& console, const std::function<void()>& chore);

}  // namespace provision::cli
