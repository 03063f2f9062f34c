#pragma once

#include "engine/goal.hpp"
#include "engine/run/job.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// Says who holds dpkg's lock while it waits. Throws an Error after `timeout`.
void wait_for_dpkg(const Services& services, std::chrono::seconds timeout);

// Runs apt-get or apt-mark when their locks are free. Throws an Error if it fails.
void run_apt(const Strings& arguments, const Job& job);

void perform_with_apt(const PackageTransaction& transaction, const Solution& shown, const Job& job);
// Completes a transaction in which dpkg was interrupted.
void finish_with_apt(const PackageTransaction& transaction, const Solution& begun, const Job& job);
// Installs each request's version again, and keeps its marks.
void reinstall_with_apt(const PackageTransaction& transaction, const Job& job);

// The operation calls run_apt().
CustomOperation apt_operation(const Strings& arguments);

// Returns the goal that finishes what killed steps began, or null if dpkg has nothing left to do.
std::unique_ptr<Goal> dpkg_repair(const Effects& unfinished_effects, const Services& services);

}  // namespace provision
