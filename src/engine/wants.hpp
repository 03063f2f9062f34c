#pragma once

#include "engine/operation.hpp"

namespace provision {

// A goal takes these from outside the recipe, whether or not the machine has them already.
struct Wants {
  std::vector<Download> files;
  std::vector<Download> archives;  // These are the `files` that get unpacked.
  Strings unhashed;  // These are the addresses of keys, and of installers that have only a signer.
  Strings origins;   // These are the addresses of repositories, channels and indexes.
  std::optional<Transaction> packages;
};

}  // namespace provision
