#pragma once

#include "app/request.hpp"
#include "engine/ledger/ledger.hpp"

namespace provision {

// For a `remove` that finds nothing of a recipe in its own records. Throws an Error if the records
// that another --user, --state-dir or sudo leads to have it, or may have it.
void require_no_other_records(const std::string& recipe, const Target& target,
                              const Machine& machine, const StateFolder& state);

}  // namespace provision
