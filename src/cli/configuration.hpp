#pragma once

#include "cli/options.hpp"

namespace provision::cli {

// Fills in what the flags leave open: from PROVISION_* variables, then from the user's file, then
// from the site's. Throws an Error if one of those is invalid.
void add_configured_defaults(Options& options);

}  // namespace provision::cli
