#pragma once

#include "stack/selection.hpp"

// These functions tell which build of PyTorch an index serves. A build is named by a tag, such as
// "cu130", "cpu" or "rocm6.4".
namespace provision::stack {

// One pip step asks these indexes. With neither member set, nothing is known of them.
struct Indexes {
  Strings tags;  // Each is the tag of an index that serves one build. pip prefers the first.
  bool has_pypi = false;  // An index with no tag counts as a mirror of PyPI.

  // Returns whether pip gets a build without CUDA from them, whichever release it takes.
  [[nodiscard]] bool lack_cuda(const Facts& facts) const;
  // Returns the toolkit of the build that pip takes of this row's release; empty if that is not
  // known.
  [[nodiscard]] std::string cuda_for(const Value& row, const Site& site) const;
};

// Reads the keys of a pip resource.
Indexes indexes_of(const Value& keys);
// Reads the stack's `pytorch.index`.
Indexes indexes_at(const std::string& url);

// Returns the toolkit of PyPI's wheel for the target; empty if it has none.
std::string pypi_cuda(const Value& row, const Site& site);
// Returns "cu118" for "11.8".
std::string tag_of(const std::string& cuda);

}  // namespace provision::stack
