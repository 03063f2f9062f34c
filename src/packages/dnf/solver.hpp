#pragma once

#include "engine/context.hpp"
#include "packages/dnf/work.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// Returns the command to show for work that has not been solved.
PackageAnswer open_rpm_answer(const PackageTransaction& transaction, const PackageWork& work,
                              const RpmDatabase& installed, const RpmTool& tool);

std::vector<PackageChange> changes_in(const RpmTable& table, const RpmDatabase& installed);

// Asks dnf or yum, after set_up_rpm(). Throws an Error if it finds no way, or only one that the
// recipe does not permit.
PackageAnswer solve_rpm(const PackageTransaction& transaction, const PackageWork& work,
                        const RpmDatabase& installed, const Services& services);

}  // namespace provision
