#pragma once

#include "engine/ledger/ledger.hpp"
#include "engine/step.hpp"

namespace provision {

// Returns a warning for each file, link or block that `steps` change while another recipe owns it.
// The `replaced` recipes do not count, since they own nothing afterwards.
Strings conflicts_with_other_recipes(const std::vector<Step>& steps, const Ledger& ledger,
                                     const std::string& recipe, const Strings& replaced);

}  // namespace provision
