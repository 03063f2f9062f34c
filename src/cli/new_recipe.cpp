#include "cli/new_recipe.hpp"

#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/documents.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_text.hpp"
#include "cli/questions.hpp"
#include "host/system.hpp"
#include "import/capture.hpp"
#include "import/import.hpp"
#include "util/quote.hpp"

namespace provision::cli {

void require_new_file(const Options& options) {
  if (options.out_file) {
    require_replaceable(*options.out_file, "", [](std::string_view) { return false; });
  }
}

Exit hand_over(const draft::Draft& draft, Strings again, const Options& options, Console& console,
               bool has_warned, Mode mode) {
  const std::string text = draft::text_of(draft);
  if (options.out_file) {
    write_output(*options.out_file, text, mode);
  }
  if (options.json) {
    console.document(finish({{"name", draft.name}, {"text", text}, {"warnings", draft.notes}}));
  } else if (!options.out_file) {
    console.document(text);
  }
  const bool is_on_screen = !options.out_file && host::is_terminal(host::Stream::out);
  if (!is_on_screen && !has_warned) {
    console.status(warnings_text(draft.notes));
  }
  if (is_on_screen) {
    again.insert(again.begin(), "provision");
    const std::string file = free_recipe_name();
    append(again, {"--out", file});
    console.aside({{}});
    advise(fmt::format("`{}` saves this, and `provision plan {}` shows what it would do.",
                       command_line(again), file),
           options, console);
  } else {
    advise(fmt::format("read {}, then `{}` shows what it would do.",
                       options.out_file.value_or("the recipe"),
                       command_line({"provision", "plan", options.out_file.value_or("RECIPE")})),
           options, console);
  }
  return Exit::done;
}

Flag name_flag() {
  return text_flag("--name", "NAME", "The name of the recipe, and of its environment",
                   &Options::name);
}

}  // namespace provision::cli
