#pragma once

#include "cli/options.hpp"

namespace provision::cli {

// Throws an Error for flags that do not go with the command, or with each other.
void refuse_misuse(const Options& options);
// The same for a flag that would have no effect on this command.
void refuse_idle_flags(const Options& options, const Strings& given);

}  // namespace provision::cli
