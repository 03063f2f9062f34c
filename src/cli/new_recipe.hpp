#pragma once

#include "cli/command.hpp"
#include "import/draft.hpp"

// `init` and `import` use these functions to output the recipe that they have made.
namespace provision::cli {

void require_new_file(const Options& options);
// `again` holds the arguments that would write the same recipe again.
Exit hand_over(const draft::Draft& draft, Strings again, const Options& options, Console& console,
               bool has_warned = false, Mode mode = k_file_mode);
Flag name_flag();

}  // namespace provision::cli
