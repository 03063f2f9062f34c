#pragma once

#include "engine/package_manager.hpp"

namespace provision::lock {

// Lists all of the system's packages, those of the goals' environments, and the goals' downloads
// that are in place. `lock` may be null; it only supplies hashes that no package manager has kept.
std::vector<InstalledItem> take_inventory(const Goals& goals, const Lock* lock,
                                          const Services& services);

}  // namespace provision::lock
