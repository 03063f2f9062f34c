#pragma once

#include "stack/option.hpp"
#include "stack/place.hpp"
#include "stack/selection.hpp"

namespace provision::stack {

// The stack asks conda and pip for these packages.
struct PythonPackages {
  Strings conda;
  Strings pip;
  Strings torch;  // They come from `torch_index`, or from PyPI if that is empty.
  std::string torch_index;
  bool has_conda_toolkit = false;
  bool has_ptxas_wheel = false;
};

// `chosen` tells the rows and builds of the selection's components.
PythonPackages python_packages(Selection& selection, const Options& chosen, const Request& request,
                               const Site& site);

}  // namespace provision::stack
