#pragma once

#include "engine/context.hpp"
#include "engine/effect.hpp"
#include "engine/transaction.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// A mix of two drivers does not work. If `effects` replaced a driver, this throws an Error unless
// `transaction` takes all of that back. `reasons` say why some packages stay.
void require_whole_driver(const Effects& effects, const PackageTransaction& transaction,
                          const PackageDatabase& installed, const Strings& reasons);

// The journal records which of the packages belong to a driver.
UndoData undo_data_of(const PackageTransaction& transaction);
bool is_of_driver(const Effect& effect);

// Plans the removal of the files that a repository's `replaces` names, each by its path or by a
// glob in the last part. The repository's `own` files stay, and a glob leaves all of provision's.
void plan_replaced(const Strings& patterns, const std::vector<Path>& own, Step& step,
                   Context& context);

void check_replaced(const std::string& pattern);

}  // namespace provision
