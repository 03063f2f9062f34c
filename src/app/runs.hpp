#pragma once

#include "app/outcome.hpp"
#include "app/request.hpp"
#include "engine/ledger/ledger.hpp"

// These runs change a machine. Each throws an Error if it is refused before the first change.
namespace provision {

// Plans, runs and verifies the workspace's recipe.
Outcome apply_recipe(Workspace& workspace, const RunRequest& request, Frontend& frontend);

// Tells the workspace to undo that run, or with no number the last one in force. Returns the runs
// that this undoes.
std::vector<RunNumber> choose_undo(Workspace& workspace, std::optional<RunNumber> number);

// `undo` and `remove` share take_back(). It calls `choose` under the run lock, to tell the
// workspace what to take back.
using Chooser = std::function<std::vector<RunNumber>(Workspace&)>;
Outcome take_back(Workspace& workspace, const Chooser& choose, const RunRequest& request,
                  Frontend& frontend);

// `remove` calls this when its own records have nothing of the recipe. It throws an Error if the
// records of another --user, --state-dir or sudo have the recipe, or may have it.
void require_no_other_records(const std::string& recipe, const Target& target,
                              const Machine& machine, const StateFolder& state);

}  // namespace provision
