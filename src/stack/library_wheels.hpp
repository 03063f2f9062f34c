#pragma once

#include "stack/releases.hpp"

// These functions choose the wheels of cuDNN and NCCL that are installed with a framework.
namespace provision::stack {

// Returns the releases of cuDNN that pip can install, the best first. A bare major version stands
// for whichever release the framework's wheels lead pip to.
Releases cudnn_wheels(const Releases& known, const Constraints& constraints,
                      const Catalog& catalog);

// Returns what pip must be asked for with the stack's TensorFlow or JAX, so that it gets the chosen
// cuDNN and an NCCL.
Strings library_requirements(const Option& framework, const Options& chosen,
                             const Catalog& catalog);

// Keeps the recipe's own TensorFlow or JAX in that place from a cuDNN that has dropped a card.
void bound_own_cudnn(std::vector<Resource>& own, const Place& place, const Options& chosen,
                     const Catalog& catalog);

}  // namespace provision::stack
