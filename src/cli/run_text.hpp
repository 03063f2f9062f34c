#pragma once

#include "app/locking.hpp"
#include "app/runs.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"

// These functions make the text of a plan and of a run.
namespace provision::cli {

std::string heading_of(const Workspace& workspace);
// Returns the heading, the stack, the steps and the warnings.
Lines workspace_text(const Workspace& workspace, const Plan& plan);

// Prints why a run has failed, and what was done and what was not.
Exit report_failed_run(Outcome& outcome, const Options& options, Console& console);
Lines reboot_text(const Outcome& outcome, const Options& options);
// Says what the user must restart for the changes to take effect.
Lines restart_text(const Outcome& outcome);
// The document lists the repair's steps first.
std::string run_document(const Workspace& workspace, Outcome outcome);

// `plan`, `apply` and `undo` share these three functions with other commands.
Exit show_plan(Workspace& workspace, const Options& options, Console& console);
// It leaves what --json prints in `document`.
Exit apply_and_report(const Options& options, Console& console, std::string& document);
Exit take_back_and_report(const Chooser& choose, const Options& options, Console& console);

// These functions make what `lock` and `bundle` print.

std::string contents_of(const Lock& lock);
Json lock_document(const Project& project, const lock::Locked& locked, const Path& file);

}  // namespace provision::cli
