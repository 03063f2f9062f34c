#pragma once

#include "engine/run/job.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// Says who holds the lock of rpm, dnf or yum while it waits. Throws an Error after `timeout`.
void wait_for_rpm(const Services& services, std::chrono::seconds timeout);

void perform_with_rpm(const PackageTransaction& transaction, const Solution& shown, const Job& job);
// Installs each request's version again.
void reinstall_with_rpm(const PackageTransaction& transaction, const Job& job);

}  // namespace provision
