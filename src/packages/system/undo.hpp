#pragma once

#include "engine/undo/parts.hpp"
#include "packages/subjects.hpp"

namespace provision {

// What a run did to one package.
struct PackageHistory {
  const Effect* version = nullptr;
  const Effect* hold = nullptr;
  const Effect* automatic = nullptr;
};

// By name. The pointers lead into `effects`.
std::map<std::string, PackageHistory> histories_of(const Effects& effects);

}  // namespace provision
