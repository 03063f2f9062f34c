#pragma once

#include "engine/context.hpp"
#include "packages/apt/output.hpp"
#include "packages/system/solver.hpp"
#include "packages/system/transaction.hpp"

// What apt's indexes offer, after set_up_apt().
namespace provision {

std::map<std::string, AptPolicy> read_policies(const Strings& names, const PackageOptions& options,
                                               const Services& services);
PackageOffers read_apt_offers(const Strings& names, const PackageOptions& options,
                              const PackageDatabase& installed, const Services& services);

// The version to ask for; empty for a virtual package. Throws an Error if none fits.
std::string choose_version(const PackageRequest& request, const AptPolicy* policy);

}  // namespace provision
