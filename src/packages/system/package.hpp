#pragma once

#include "engine/goal.hpp"
#include "engine/machine.hpp"
#include "recipe/value.hpp"

namespace provision {

Claim package_claim(const std::string& name);
// Packages wait for the files that tell their manager where to look.
inline const Claim k_package_sources{"package sources"};
// A new repository waits for these, since apt refuses two entries for one address.
inline const Claim k_removed_sources{"removed package sources"};
// Makes each goal that writes or removes such a file provide those two claims.
void provide_package_sources(const Goals& goals);

// Throws an Error unless the machine has apt, dnf 4 or yum.
void require_package_manager(const Machine& machine);
// Throws an Error if one of these keys is used on a machine with dnf or yum.
void refuse_apt_keys(const Value& keys, const Strings& names, const Machine& machine);

}  // namespace provision
