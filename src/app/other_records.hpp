#pragma once

#include "app/request.hpp"
#include "engine/ledger/ledger.hpp"

namespace provision {

// `remove` calls this when its own records have nothing of the recipe. It throws an Error if the
// records of another --user, --state-dir or sudo have the recipe, or may have it.
void require_no_other_records(const std::string& recipe, const Target& target,
                              const Machine& machine, const StateFolder& state);

}  // namespace provision
