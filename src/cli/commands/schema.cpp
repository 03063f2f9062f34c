#include "cli/command.hpp"
#include "cli/documents.hpp"

namespace provision::cli {

namespace {

Exit run_schema(const Options& options, Console& console) {
  console.document(recipe::to_json_schema(whole_recipe_shape(options)));
  return Exit::done;
}

}  // namespace

Subcommand schema_command() {
  return {.name = "schema",
          .description = "Print the JSON Schema of recipes",
          .examples = {{"schema", "For an editor's completion and checks"}},
          .run = run_schema};
}

}  // namespace provision::cli
