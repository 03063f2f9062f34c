#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/context.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// Returns the whole record of each package that conda's `actions` link. conda gives it only for one
// that it would fetch, and it always looks in the caches that the user's settings name. `asked` is
// the command that has given the actions.
nlohmann::json whole_records(const nlohmann::json& actions, const CondaTransaction& transaction,
                             const Command& asked, const User& user, const Services& services);

}  // namespace provision
