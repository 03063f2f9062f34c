#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"

namespace provision::cli {

namespace {

Exit run_list(const Options& options, Console& console) {
  const auto recipes = recipe::shipped_recipes();
  if (options.json) {
    console.document(list_document(recipes));
    return Exit::done;
  }
  std::vector<Strings> rows;
  rows.reserve(recipes.size());
  for (const auto& recipe : recipes) {
    rows.push_back({recipe.name, recipe.description});
  }
  console.result(table(rows, ""));
  return Exit::done;
}

std::string advice_after_list(const Options& /*options*/) {
  return "`provision plan --fresh NAME` previews one, and `provision init` writes your own.";
}

}  // namespace

Subcommand list_command() {
  return {.name = "list",
          .description = "List the shipped recipes",
          .examples = {{"list", "Each name is a RECIPE"}},
          .run = run_list,
          .advice = advice_after_list};
}

}  // namespace provision::cli
