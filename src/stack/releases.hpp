#pragma once

#include "stack/wishes.hpp"

namespace provision::stack {

// A version of a component, and the row that tells about it.
struct Release {
  std::string version;
  const Value* row = nullptr;
  const Installed* installed = nullptr;
  enum class Knowledge { listed, between, newer } knowledge = Knowledge::listed;
};

using Releases = std::vector<Release>;

// Newest first.
Releases releases_in(const std::vector<Value>& rows);

// Those of `known` that `wish` admits, each as exact as the wish makes it, and what is installed
// from `from` (from anywhere, if that is empty). A version that is named or installed and not
// known borrows the nearest row, if it is newer than all or shares `depth` numbers with one.
Releases admitted(const Releases& known, const Wish& wish, const std::string& from, size_t depth);

}  // namespace provision::stack
