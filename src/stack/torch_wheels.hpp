#pragma once

#include "stack/constraints.hpp"

// These functions make the requirements that get one build of PyTorch, and the same build of its
// pairs. pip takes any installed build for `torch==2.10.0`, so they depend on what is there.
namespace provision::stack {

struct TorchRequest {
  Strings requirements;
  std::string index;  // It is empty for PyPI.
  bool is_index_confirmed = true;
};

// `torch` is the PyTorch that the stack installs with pip.
TorchRequest torch_request(const Option& torch, const Request& request, const Site& site);

// Adds constraints to the recipe's own pip resources where the build that is installed is not the
// one that was judged.
void tie_own_torch(std::vector<Resource>& own, const Option& torch, const Request& request,
                   const Site& site);

}  // namespace provision::stack
