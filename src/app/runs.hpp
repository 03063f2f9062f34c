#pragma once

#include "app/outcome.hpp"

// The runs that change a machine. Each throws an Error if it is refused before the first change.
namespace provision {

// Plans, runs and verifies the workspace's recipe.
Outcome apply_recipe(Workspace& workspace, const RunRequest& request, Frontend& frontend);

// Has the workspace plan to take back a run, or with no number the last one in force. Returns the
// runs that this undoes.
std::vector<RunNumber> choose_undo(Workspace& workspace, std::optional<RunNumber> number);

// For `undo` and `remove`. `choose` is called under the lock, and tells the workspace what to take
// back.
using Chooser = std::function<std::vector<RunNumber>(Workspace&)>;
Outcome take_back(Workspace& workspace, const Chooser& choose, const RunRequest& request,
                  Frontend& frontend);

}  // namespace provision
