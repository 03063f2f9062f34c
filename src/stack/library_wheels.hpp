#pragma once

#include "stack/constraints.hpp"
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

// These functions tell what a framework's release asks of other Python packages.

struct Pin {
  std::string package;
  std::string requirement;  // An example is "numpy<2".
  bool unconfirmed = false;
  std::string tolerated;  // The framework is known to work within this wider requirement too.

  // Returns whether some version meets both it and the constraint.
  [[nodiscard]] bool leaves_room_for(const Constraint& constraint) const;
};

// Returns whether the package is released together with a framework, as torchvision is.
bool is_pair(const std::string& package, const Catalog& catalog);
// Returns the pairs of that framework that a stack installs.
Strings pairs_in(const Framework& framework, const Site& site);
// Returns whether any release of a framework has a pin on it.
bool is_pinned(const std::string& package, const Catalog& catalog);
// Returns the bounds that the framework's wheel does not declare.
std::vector<Pin> companions_of(const Option& framework, const Catalog& catalog);
// Returns those bounds, and the releases of its pairs.
std::vector<Pin> pins_of(const Option& framework, const Catalog& catalog);

}  // namespace provision::stack
