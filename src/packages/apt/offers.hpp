#pragma once

#include "engine/context.hpp"
#include "packages/apt/output.hpp"
#include "packages/system/solver.hpp"
#include "packages/system/transaction.hpp"

// These read what apt's indexes offer. set_up_apt() must come first.
namespace provision {

std::map<std::string, AptPolicy> read_policies(const Strings& names, const PackageOptions& options,
                                               const Services& services);
PackageOffers read_apt_offers(const Strings& names, const PackageOptions& options,
                              const PackageDatabase& installed, const Services& services);

// Returns the version to ask for, or "" for a virtual package. Throws an Error if none fits.
std::string choose_version(const PackageRequest& request, const AptPolicy* policy);

}  // namespace provision
