#pragma once

#include "import/draft.hpp"

namespace provision::draft {

// A recipe is meant to be passed on, so each credential of `draft` becomes a secret variable from
// the environment, with a note that says so.
void take_out_credentials(Draft& draft);

// This judges by the look of the script's lines.
bool may_hold_secret(const std::string& script);

}  // namespace provision::draft
