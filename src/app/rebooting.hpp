#pragma once

#include "app/outcome.hpp"
#include "app/project.hpp"

// These functions handle busy GPUs and reboots during an apply.
namespace provision {

// This runs before anything is asked or fetched. It throws an Error for what waiting cannot fix.
void refuse_early(const Workspace& workspace, const Plan& plan, const RunRequest& request);
// This runs just before the first change.
void wait_for_idle_gpus(const Workspace& workspace, const Plan& plan, const RunRequest& request);
// This runs after the last step, and reboots under --reboot. A reboot that would not help, or that
// cannot be started, becomes the report's failure.
void settle_reboot(const Workspace& workspace, const RunRequest& request, Frontend& frontend,
                   Outcome& outcome);

}  // namespace provision
