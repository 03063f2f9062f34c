#pragma once

#include "engine/operation.hpp"

namespace provision {

// What a goal takes from outside the recipe, whether or not the machine has it already.
struct Wants {
  std::vector<Download> files;
  std::vector<Download> archives;  // Those of `files` that are unpacked.
  Strings unhashed;                // Addresses of keys, and of installers with just a signer.
  Strings origins;                 // Addresses of repositories, channels and indexes.
  std::optional<Transaction> packages;
};

}  // namespace provision
