#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "util/sha256.hpp"

namespace provision {

struct Download {
  std::string url;  // This is the recipe's address. Mirrors apply when it is fetched.
  Sha256 sha256;
  std::optional<uint64_t> size;
  // If set, `url` is a page that links to a file of this name. Each mirror of PyPI keeps its files
  // in places of its own.
  std::string link;
};

}  // namespace provision
