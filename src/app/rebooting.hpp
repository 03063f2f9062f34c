#pragma once

#include "app/outcome.hpp"
#include "app/project.hpp"

// What apply does about busy GPUs and reboots.
namespace provision {

// Before anything is asked or fetched: throws an Error for what waiting cannot fix.
void refuse_early(const Workspace& workspace, const Plan& plan, const RunRequest& request);
// Just before the first change.
void wait_for_idle_gpus(const Workspace& workspace, const Plan& plan, const RunRequest& request);
// After the last step. Reboots under --reboot. A reboot that would be in vain, or that cannot be
// started, becomes the report's failure.
void settle_reboot(const Workspace& workspace, const RunRequest& request, Frontend& frontend,
                   Outcome& outcome);

}  // namespace provision
