#pragma once

#include "cli/documents.hpp"
#include "cli/project.hpp"

// What apply does about busy GPUs and reboots.
namespace provision::cli {

// Before anything is asked or fetched: throws an Error for what waiting cannot fix.
void refuse_early(const Workspace& workspace, const Plan& plan, const Options& options);
// Just before the first change.
void wait_for_idle_gpus(const Workspace& workspace, const Plan& plan, const Options& options);
// After the last step. Reboots under --reboot. A reboot that would be in vain, or that cannot be
// started, becomes the report's failure.
void settle_reboot(const Workspace& workspace, const Options& options, Console& console,
                   Outcome& outcome);
Lines reboot_text(const Outcome& outcome, const Options& options);

}  // namespace provision::cli
