#include "resources/revert/driver_swap.hpp"

#include "resources/packages/driver_release.hpp"
#include "resources/packages/work.hpp"
#include "resources/revert/parts.hpp"

namespace provision::resources {
namespace {

constexpr const char* k_driver_means = "driver";

bool goes_back(const Effect& effect, const PackageTransaction& transaction,
               const PackageDatabase& installed) {
  const InstalledPackage* now = installed.find(effect.name);
  const auto request = std::ranges::find(transaction.requests, effect.name, &PackageRequest::name);
  const bool is_asked = request != transaction.requests.end();
  if (effect.before.empty()) {
    return now == nullptr || !now->unpacked || (is_asked && request->absent);
  }
  return (now != nullptr && now->installed && now->version == effect.before) ||
         (is_asked && request->version == effect.before);
}

}  // namespace

std::map<std::string, Strings> means_of(const PackageTransaction& transaction) {
  return {{k_driver_means, driver_packages_of(transaction)}};
}

// Where a journal does not list the driver's packages, all of that step count.
bool is_of_driver(const Effect& effect) {
  const Strings globs = effect.origin->means_of(k_driver_means);
  return effect.subject == Effect::Subject::package && effect.origin->disturbs_gpus &&
         (globs.empty() || is_among(globs, effect.name));
}

void require_whole_driver(const Effects& effects, const PackageTransaction& transaction,
                          const PackageDatabase& installed, const Strings& reasons) {
  bool has_replaced = false;
  bool is_whole = true;
  for (const auto& effect : effects) {
    if (is_of_driver(effect) && may_differ(effect)) {
      has_replaced = has_replaced || !effect.before.empty();
      is_whole = is_whole && goes_back(effect, transaction, installed);
    }
  }
  if (has_replaced && !is_whole) {
    throw Error(Problem{"the former driver cannot be brought back whole, so nothing was changed",
                        "ask for a driver that is offered in the recipe, and apply that",
                        {},
                        reasons});
  }
}

}  // namespace provision::resources
