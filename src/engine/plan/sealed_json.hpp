#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "util/sha256.hpp"

// JSON files that state their kind, their format and their own hash.
namespace provision {

struct SealedFormat {
  std::string_view noun;  // "plan", which makes the kind "provision-plan".
  int version = 1;
  std::string_view remedy;  // For a damaged file.
};

// Its keys are sorted, so the hash does not depend on their order in a file.
std::string seal(const SealedFormat& format, nlohmann::json json);
bool is_sealed(const SealedFormat& format, std::string_view bytes);
// Calls `read` and returns the hash. Throws an Error for a damaged file or a newer format.
Sha256 unseal(const SealedFormat& format, const std::string& name, std::string_view bytes,
              const std::function<void(const nlohmann::json&)>& read);

}  // namespace provision
