#include "app/target.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "cli/junit.hpp"
#include "cli/metrics.hpp"
#include "cli/output_file.hpp"
#include "cli/terminal.hpp"
#include "cli/verification_text.hpp"
#include "host/probe.hpp"
#include "util/limits.hpp"

namespace provision::cli {

namespace {

std::optional<image::Checklist> checklist_named(const std::string& name) {
  const host::Files files;
  // A pipe can be read only once, so the probe treats it as missing.
  const std::string text =
      host::Probe(files).start(absolute(name).str(), limits::k_recipe_size.most);
  return image::is_checklist(text) ? std::optional(image::read_checklist(name, text))
                                   : std::nullopt;
}

// Returns the recipe's name with the result.
std::pair<std::string, Verification> verify_as_asked(Options options, Console& console) {
  Terminal terminal(options, console);
  const auto list = options.recipe.empty() ? std::nullopt : checklist_named(options.recipe);
  if (!options.recipe.empty() && !list) {
    const Workspace workspace(options, console.events());
    return {workspace.project().name,
            verify_project(workspace, options, verify::Depth::standard, false, terminal)};
  }
  options.user = list && !options.user ? list->user : options.user;
  const auto machine = open_machine(options);
  host::catch_interrupts();
  return {list ? list->recipe : "", verify_machine(machine, list, options, terminal)};
}

Exit run_verify(const Options& options, Console& console) {
  require_junit_place(options);
  if (options.out_file) {
    require_replaceable(*options.out_file, "result of `verify`", is_verification_document);
  }
  Metrics metrics(options);
  const auto [recipe, verification] = verify_as_asked(options, console);
  if (verification.checks.empty()) {
    console.result({{"Nothing to verify: the recipe has no GPU component and no `verify`."}});
  } else if (const Lines verdict = verdict_text(verification, options); !verdict.empty()) {
    console.news({{}});
    verification.verified() ? console.news(verdict) : console.result(verdict);
  }
  write_junit(verification, options, console);
  metrics.write(recipe, verification);
  if (options.out_file && !verification.interrupted) {
    write_output(*options.out_file, verification_document(verification), k_file_mode);
  }
  if (options.json) {
    console.document(verification_document(verification));
  }
  return verification.failed() || verification.met_busy_card() ? Exit::not_verified : Exit::done;
}

void check_verify_flags(const Options& options) {
  check_lock_file(options);
  check_dry_run_writes_nothing(options);
}

std::string advice_after_verify(const Options& /*options*/) {
  return "if a program still fails, `provision doctor --log FILE` reads what it printed.";
}

}  // namespace

Subcommand verify_command() {
  return {.name = "verify",
          .description = "Prove that the GPUs work, and the stack on them",
          .argument = Argument::recipe_or_none,
          .purpose = Purpose::verify,
          .flags = joined({verifying_flags(),
                           {out_flag(), metrics_flag()},
                           picked(planning_flags(), {"--locked", "--lock-file"}),
                           picked(place_flags(), {"--user"}),
                           recipe_flags()}),
          .examples = {{"verify", "The cards, and the Python of this shell"},
                       {"verify recipe.yaml --verify full", "That recipe's stack, at length"}},
          .check = check_verify_flags,
          .run = run_verify,
          .advice = advice_after_verify};
}

}  // namespace provision::cli
