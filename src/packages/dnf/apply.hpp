#pragma once

#include "engine/context.hpp"
#include "engine/run/job.hpp"
#include "packages/dnf/rpm_database.hpp"
#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

// Says who holds the lock of rpm, dnf or yum while it waits. Throws an Error after `timeout`.
void wait_for_rpm(const Services& services, std::chrono::seconds timeout);

void perform_with_rpm(const PackageTransaction& transaction, const Solution& shown, const Job& job);
// Installs each request's version again.
void reinstall_with_rpm(const PackageTransaction& transaction, const Job& job);

// These two install each request's version again. The second sets dnf or yum up, and throws an
// Error for a version that it cannot get.
Strings rpm_reinstall_command(const PackageTransaction& transaction, const RpmDatabase& installed,
                              const RpmTool& tool);
PackageAnswer solve_rpm_reinstall(const PackageTransaction& transaction,
                                  const RpmDatabase& installed, const host::FileView& files,
                                  const Services& services);

}  // namespace provision
