#pragma once

#include "stack/system/target.hpp"

namespace provision::stack {

// Returns rows like those of the table `tarballs`, if the recipe describes its own by one of
// NVIDIA's redistribution manifests, or by a version and a hash.
std::optional<std::vector<Value>> own_tarballs(const std::string& name, const Target& target,
                                               const Site& site);

// Returns the component's row of `tarball_layouts`. Throws an Error if it has none.
const Value& layout_of(const std::string& name, const Target& target);

}  // namespace provision::stack
