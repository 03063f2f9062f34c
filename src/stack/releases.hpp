#pragma once

#include "stack/constraints.hpp"

namespace provision::stack {

// This is a version of a component, and the row that tells about it.
struct Release {
  std::string version;
  const Value* row = nullptr;
  const Installed* installed = nullptr;
  enum class Knowledge { listed, between, newer } knowledge = Knowledge::listed;
  // If the version lies between two rows, this is the one that it does not borrow.
  const Value* earlier = nullptr;
};

using Releases = std::vector<Release>;

// The newest comes first.
Releases releases_in(const std::vector<Value>& rows);

// Stands in for the row of a release that the catalog lacks.
const Value& no_row();

// Pairs each version with its row of `known`. With `or_earlier`, a version that has none takes the
// last row before it of the same major version.
Releases with_rows(const Strings& versions, const Releases& known, bool or_earlier);

// Returns the releases of `known` that `constraint` admits, each as exact as the constraint makes
// it, and what is installed from `from` (from anywhere, if that is empty). A version that is named
// or installed and not known borrows the nearest row, if it is newer than all or shares `depth`
// numbers with one.
Releases admitted(const Releases& known, const Constraint& constraint, const std::string& from,
                  size_t depth);

}  // namespace provision::stack
