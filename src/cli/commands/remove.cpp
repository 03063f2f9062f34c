#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/run_text.hpp"

namespace provision::cli {

namespace {

Exit run_remove(const Options& options, Console& console) {
  const auto choose = [&](Workspace& workspace) {
    workspace.remove(options.recipe);
    return std::vector<RunNumber>{};
  };
  return take_back_and_report(choose, options, console);
}

std::string advice_after_remove(const Options& options) {
  return options.dry_run ? "" : command_for("history", options) + " lists the runs.";
}

}  // namespace

Subcommand remove_command() {
  return {.name = "remove",
          .description = "Uninstall what a recipe has made",
          .argument = Argument::recipe,
          .purpose = Purpose::remove,
          .flags = joined({changing_flags(),
                           {format_flag({"text", "markdown", "html"})},
                           picked(recipe_flags(), {"--set"}),
                           place_flags(),
                           network_flags()}),
          .examples = {{"remove recipe.yaml", "What other recipes own too stays"}},
          .check = undo_command().check,
          .run = run_remove,
          .advice = advice_after_remove};
}

}  // namespace provision::cli
