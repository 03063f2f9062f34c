#include "packages/system/solver.hpp"

#include <fmt/core.h>

namespace provision {
namespace {

std::string kernel_update_hint(const TargetKernel& kernel, const PackageDatabase& installed,
                               const PackageSolver& solver) {
  const std::vector<PackageOffer> offers = solver.offers({kernel.package})[kernel.package];
  // Among equal priorities this gives the first, which is the newest.
  const auto best = std::ranges::max_element(offers, {}, &PackageOffer::priority);
  const InstalledPackage* present = installed.find(kernel.package);
  if (best == offers.end() ||
      (present != nullptr && present->unpacked &&
       !is_downgrade(installed.scheme(), best->version, present->version))) {
    return fmt::format(
        "no repository offers a newer {}: add the system's updates to its sources, or make the "
        "boot loader start the newest kernel",
        kernel.package);
  }
  return fmt::format(
      "add this line to the recipe's resources: - package: {{name: {}, version: \">= {}\"}}",
      kernel.package, best->version);
}

// A signed module belongs to the driver's set. It can be on offer, and yet need another release.
bool may_be_in_the_way(const PackageRequest& request, const PackageTransaction& transaction,
                       const PackageWork& work, const PackageDatabase& installed,
                       const PackageSolver& solver) {
  if (set_of(request.name, transaction) != nullptr) {
    return true;
  }
  return std::ranges::count(work.install, request.name, &PackageRequest::name) > 0 &&
         std::ranges::none_of(solver.offers({request.name})[request.name],
                              [&](const PackageOffer& offer) {
                                return admits_version(request, offer.version, installed.scheme());
                              });
}

}  // namespace

PackageAnswer solve_packages(const PackageTransaction& transaction, const PackageWork& work,
                             const PackageDatabase& installed, const PackageSolver& solver) {
  try {
    return solve_for_release(transaction, work, installed, solver);
  } catch (const Error&) {
    const auto request = std::ranges::find_if(
        transaction.requests, [](const auto& each) { return each.for_kernel.has_value(); });
    if (request == transaction.requests.end() ||
        !may_be_in_the_way(*request, transaction, work, installed, solver)) {
      throw;
    }
    const auto is_it = [&](const PackageRequest& each) { return each.name == request->name; };
    PackageTransaction others = transaction;
    PackageWork other_work = work;
    std::erase_if(others.requests, is_it);
    std::erase_if(other_work.install, is_it);
    // If the rest cannot be installed either, a newer kernel would not help.
    solve_for_release(others, other_work, installed, solver);

    const TargetKernel kernel = request->for_kernel.value_or(TargetKernel{});
    const bool is_module = set_of(request->name, transaction) != nullptr;
    throw Error(
        Problem{fmt::format("the kernel must be updated: no repository offers {} kernel {}",
                            is_module ? "a signed module of this driver for" : "the headers of",
                            kernel.release),
                kernel_update_hint(kernel, installed, solver),
                request->position,
                {is_module ? request->name + " is gone, or is built for a release that is gone"
                           : "the driver's module is built with " + request->name +
                                 "; for a kernel of your own, install its headers first"}});
  }
}

}  // namespace provision
