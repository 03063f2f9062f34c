#pragma once

#include "recipe/value.hpp"
#include "engine/machine.hpp"

namespace provision {

std::string package_claim(const std::string& name);

// Throws an Error unless the machine has apt, dnf 4 or yum.
void require_package_manager(const Machine& machine);
// Throws an Error if one of these keys is used on a machine with dnf or yum.
void refuse_apt_keys(const Value& keys, const Strings& names, const Machine& machine);

}  // namespace provision
