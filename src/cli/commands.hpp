#pragma once

#include "cli/console.hpp"
#include "cli/options.hpp"

namespace provision::cli {

class Workspace;

enum class Exit {
  done = 0,
  step_failed = 1,
  drift = 2,
  refused = 3,
  reboot_needed = 4,
  not_verified = 5
};

// Each throws an Error for a failure before the first change.
Exit run_init(const Options& options, Console& console);
Exit run_import(const Options& options, Console& console);
Exit run_versions(const Options& options, Console& console);
Exit run_validate(const Options& options, Console& console);
Exit run_plan(const Options& options, Console& console);
Exit show_plan(Workspace& workspace, const Options& options, Console& console);
Exit run_apply(const Options& options, Console& console);
// The same, but leaves what --json prints in `document`.
Exit apply_recipe(const Options& options, Console& console, std::string& document);
// The apply that `--reboot` left for this boot.
Exit run_resume(const std::string& version, Console& console);
Exit run_check(const Options& options, Console& console);
Exit run_lock(const Options& options, Console& console);
Exit run_bundle(const Options& options, Console& console);
Exit run_sbom(const Options& options, Console& console);
Exit run_undo(const Options& options, Console& console);
Exit run_remove(const Options& options, Console& console);
Exit run_history(const Options& options, Console& console);
Exit run_cache(const Options& options, Console& console);
Exit run_verify(const Options& options, Console& console);
Exit run_doctor(const Options& options, Console& console);
Exit run_show(const Options& options, Console& console);
Exit run_facts(const Options& options, Console& console);
Exit run_list(const Options& options, Console& console);
Exit run_schema(const Options& options, Console& console);
Exit run_help(const Options& options, Console& console);
Exit run_completion(const Options& options, Console& console);

// The hidden command that the scripts of completions/ call. The last word is the one being typed,
// after a ':'.
inline constexpr std::string_view k_complete_command = "__complete";
std::string completions(Strings words);

}  // namespace provision::cli
