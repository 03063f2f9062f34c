#pragma once

#include "cli/options.hpp"

namespace provision::cli {

// Throws an Error for flags that do not go with the command, or with each other.
void refuse_misuse(const Options& options);

}  // namespace provision::cli
