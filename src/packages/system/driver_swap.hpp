#pragma once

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

}  // namespace provision
