#pragma once

#include "resources/apt/apt_output.hpp"
#include "resources/context.hpp"
#include "resources/packages/solver.hpp"

// What apt's indexes offer, after set_up_apt().
namespace provision::resources {

std::map<std::string, AptPolicy> read_policies(const Strings& names, const PackageOptions& options,
                                               const Services& services);
PackageOffers read_apt_offers(const Strings& names, const PackageOptions& options,
                              const PackageDatabase& installed, const Services& services);

// The version to ask for; empty for a virtual package. Throws an Error if none fits.
std::string choose_version(const PackageRequest& request, const AptPolicy* policy);

}  // namespace provision::resources
