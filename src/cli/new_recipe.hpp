#pragma once

#include "cli/command.hpp"
#include "import/draft.hpp"

// What `init` and `import` do with the recipe that they have written.
namespace provision::cli {

void require_new_file(const Options& options);
// `again` are the arguments that write the same recipe.
Exit hand_over(const draft::Draft& draft, Strings again, const Options& options, Console& console,
               bool has_warned = false, Mode mode = k_file_mode);
Flag name_flag();

}  // namespace provision::cli
