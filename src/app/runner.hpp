#pragma once

#include "app/outcome.hpp"
#include "engine/run/runs.hpp"

namespace provision {

// A Runner carries out the runs of one request, while it holds the machine's run lock.
class Runner {
 public:
  Runner(Workspace& workspace, const RunRequest& request, Frontend& frontend);

  // Repairs what a killed run has left, as a plan and a run of its own. Returns false if that
  // fails.
  bool repair();
  // Makes the plan, shows it and takes its steps. With none to take, it only brings the ledger up
  // to date.
  void carry_out(const std::vector<RunNumber>& undoes = {});

  Outcome outcome;

 private:
  RunNumber run(const std::string& command, const Goals& goals,
                const std::vector<RunNumber>& undoes);
  void settle_owners(RunNumber run);
  void note_source(RunNumber run);
  void save_ledger();
  void save_hashes() const;

  Workspace& m_workspace;
  const RunRequest& m_request;
  Frontend& m_frontend;
  RunLock m_lock;
};

}  // namespace provision
