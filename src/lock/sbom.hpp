#pragma once

#include "engine/package_manager.hpp"

namespace provision::lock {

// Lists all of the system's packages, those of the goals' environments, and the goals' downloads
// that are in place. `lock` may be null; it only supplies hashes that no package manager has kept.
std::vector<InstalledItem> take_inventory(const Goals& goals, const Lock* lock,
                                          const Services& services);

// Returns a CycloneDX 1.6 document. `version` is provision's own.
std::string write_sbom(const std::string& recipe, const std::vector<InstalledItem>& items,
                       const Facts& facts, const std::string& version);
// Returns false for another tool's document, and for one of provision's that has been added to.
bool is_own_sbom(std::string_view text);

}  // namespace provision::lock
