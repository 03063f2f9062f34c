#pragma once

#include "engine/context.hpp"
#include "packages/dnf/rpm_database.hpp"
#include "packages/system/work.hpp"

namespace provision {

// These two install each request's version again. The second sets dnf or yum up, and throws an
// Error for a version that it cannot get.
Strings rpm_reinstall_command(const PackageTransaction& transaction, const RpmDatabase& installed,
                              const RpmTool& tool);
PackageAnswer solve_rpm_reinstall(const PackageTransaction& transaction,
                                  const RpmDatabase& installed, const host::FileView& files,
                                  const Services& services);

}  // namespace provision
