#pragma once

#include "resources/machine.hpp"

namespace provision::resources {

std::string package_claim(const std::string& name);

// Throws an Error unless the machine's packages are apt's.
void require_apt(const Machine& machine);

}  // namespace provision::resources
