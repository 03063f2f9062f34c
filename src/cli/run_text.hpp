#pragma once

#include "app/runs.hpp"
#include "cli/command.hpp"

// What is printed of a plan and of a run.
namespace provision::cli {

std::string heading_of(const Workspace& workspace);
// The heading, the stack, the steps and the warnings.
Lines workspace_text(const Workspace& workspace, const Plan& plan);

// Prints why a run has failed, and what was done and what was not.
Exit report_failed_run(Outcome& outcome, const Options& options, Console& console);
Lines reboot_text(const Outcome& outcome, const Options& options);
// What the user has to do for the changes to show.
Lines restart_text(const Outcome& outcome);
// The repair's steps come first in it.
std::string run_document(const Workspace& workspace, Outcome outcome);

// These three are what other commands share with `plan`, `apply` and `undo`.
Exit show_plan(Workspace& workspace, const Options& options, Console& console);
// It leaves what --json prints in `document`.
Exit apply_and_report(const Options& options, Console& console, std::string& document);
Exit take_back_and_report(const Chooser& choose, const Options& options, Console& console);

}  // namespace provision::cli
