#pragma once

#include "engine/kind.hpp"
#include "stack/stack.hpp"

namespace provision::stack {

// Finds the components in the stack's Python, from conda's and pip's records, and the system's
// cuDNN and TensorRT. It starts no program.
std::vector<Installed> read_installed(const Request& request, const Catalog& catalog,
                                      Setting setting);
// Finds only the system's cuDNN and TensorRT.
std::vector<Installed> read_system_libraries(const Machine& machine);

// This starts no program either.
SystemState read_system(const Request& request, const Catalog& catalog, const Machine& machine);

// Returns where the stack's Python is, or will be.
Path python_of(const Request& request, const Catalog& catalog, Setting& setting);

// Returns the series of /usr/bin/python3. It is empty unless the stack makes a virtual environment.
std::string read_system_python(const Request& request, const Machine& machine);

}  // namespace provision::stack
