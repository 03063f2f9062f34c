#pragma once

#include "engine/undo/parts.hpp"
#include "packages/kinds.hpp"

namespace provision {

// A PackageHistory holds what a run did to one package.
struct PackageHistory {
  const Effect* version = nullptr;
  const Effect* hold = nullptr;
  const Effect* automatic = nullptr;
};

// The key is the package's name. The pointers lead into `effects`.
std::map<std::string, PackageHistory> histories_of(const Effects& effects);

}  // namespace provision
