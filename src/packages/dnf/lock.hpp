#pragma once

#include "packages/dnf/order.hpp"
#include "packages/dnf/work.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// Asks dnf for the files of a transaction on top of the `earlier` ones, fetches them, and checks
// their signatures. What is `brought` counts at the version that is installed.
LockedSet lock_with_dnf(PackageTransaction transaction, const std::set<std::string>& brought,
                        const std::vector<LockedPackage>& earlier, const RpmDatabase& installed,
                        Context& context);

// These two look for the versions that are `replaced`, after set_up_rpm(). The second brings those
// that are offered into the cache, and checks their signatures.
Strings rpms_not_offered(const std::vector<PackageChange>& replaced, const RpmDatabase& installed,
                         const Services& services);
std::vector<LockedPackage> fetch_replaced_rpms(const std::vector<PackageChange>& replaced,
                                               const RpmDatabase& installed,
                                               const Services& services);

std::string rpm_name_of(const LockedPackage& package);
// Returns the order that installs `files`. set_up_rpm_for_files() must come first.
RpmOrder locked_rpm_order(const Strings& files, const PackageWork& work);

}  // namespace provision
