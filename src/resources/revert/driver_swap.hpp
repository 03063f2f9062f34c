#pragma once

#include "model/effect.hpp"
#include "model/transaction.hpp"
#include "resources/packages/database.hpp"

namespace provision::resources {

// Half of one driver and half of another is no driver. If `effects` replaced one, this throws an
// Error unless `transaction` takes all of that back. `reasons` say why some packages stay.
void require_whole_driver(const Effects& effects, const PackageTransaction& transaction,
                          const PackageDatabase& installed, const Strings& reasons);

}  // namespace provision::resources
