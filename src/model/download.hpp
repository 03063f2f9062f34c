#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/sha256.hpp"

namespace provision {

struct Download {
  std::string url;  // As the recipe gives it: mirrors apply when it is fetched.
  Sha256 sha256;
  std::optional<uint64_t> size;
};

}  // namespace provision
