#pragma once

#include "lock/inventory.hpp"

namespace provision::lock {

// Returns a CycloneDX 1.6 document. `version` is provision's own.
std::string write_sbom(const std::string& recipe, const std::vector<InstalledItem>& items,
                       const Facts& facts, const std::string& version);
// Returns false for another tool's document, and for one of provision's that has been added to.
bool is_own_sbom(std::string_view text);

}  // namespace provision::lock
