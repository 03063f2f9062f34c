#pragma once

#include "stack/selection.hpp"

// Which build of PyTorch an index serves. A build is named by its tag: "cu130", "cpu", "rocm6.4".
namespace provision::stack {

// The indexes that one pip step asks. With neither member set, nothing is known of them.
struct Indexes {
  Strings tags;           // Of those that serve one build each, in the order that pip prefers.
  bool has_pypi = false;  // Or what is taken for a mirror of it.

  // Whether pip gets a build without CUDA from them, whichever release it takes.
  [[nodiscard]] bool lack_cuda(const Facts& facts) const;
  // The toolkit of the build that pip takes of this row's release; empty if that is not known.
  [[nodiscard]] std::string cuda_for(const Value& row, const Site& site) const;
};

// Of a pip resource's keys.
Indexes indexes_of(const Value& keys);
// Of the stack's `pytorch.index`.
Indexes indexes_at(const std::string& url);

// The toolkit of PyPI's wheel for the target; empty if it has none.
std::string pypi_cuda(const Value& row, const Site& site);
// "cu118" for "11.8".
std::string tag_of(const std::string& cuda);

}  // namespace provision::stack
