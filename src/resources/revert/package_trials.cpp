#include "resources/revert/package_trials.hpp"

#include <fmt/core.h>

#include "resources/packages/package_goal.hpp"
#include "resources/rpm/rpm_tool.hpp"

namespace provision::resources {
namespace {

using Changes = std::vector<PackageChange>;

// Unset if the solver finds no way; `problems` then says why.
std::optional<Changes> try_out(const PackageTransaction& transaction, const Services& services,
                               std::vector<Problem>& problems) {
  const auto goal =
      (uses_rpm(services.machine.facts) ? rpm_package_goal : apt_package_goal)(transaction);
  goal->outline.user = services.machine.self;
  Context context{services, Depth::solve};
  Step step = goal->outline;
  try {
    goal->plan(step, context);
  } catch (const Error& error) {
    problems = error.problems();
    return std::nullopt;
  }
  return step.packages();
}

std::optional<Changes> keep_to_what_is_offered(PackageTransaction& transaction,
                                               const PackageDatabase& installed,
                                               const Services& services, Strings& unrecoverable) {
  const bool removes = std::ranges::any_of(transaction.requests, &PackageRequest::absent);
  for (bool dropped = true; dropped;) {
    std::vector<Problem> problems;
    if (auto changes = try_out(transaction, services, problems)) {
      return changes;
    }
    dropped = false;
    for (auto& request : transaction.requests) {
      if (request.version.empty() || std::ranges::none_of(problems, [&](const Problem& each) {
            return says_not_offered(each, request.name);
          })) {
        continue;
      }
      const std::string cause =
          fmt::format("no repository offers {} {} any more", request.name, request.version);
      const InstalledPackage* now = installed.find(request.name);
      if (removes && (now == nullptr || !now->installed)) {
        throw Error(cause + ", and undoing would remove what took its place",
                    "add a repository that has it, or take the new packages away with `remove`");
      }
      unrecoverable.push_back(cause);
      request.version.clear();
      dropped = request.only_upgrade = true;
    }
  }
  return std::nullopt;
}

// Those that the solver removes although the transaction does not say so.
Strings casualties_of(const Changes& changes, const PackageTransaction& transaction,
                      const PackageDatabase& installed) {
  Strings names;
  for (const auto& change : changes) {
    if (change.removes() && !is_asked_for(change, transaction, installed)) {
      names.push_back(change.name);
    }
  }
  return names;
}

// Calls off the removals that `dependants` need, or if there are none, the changes of version.
// Returns whether there was anything to call off.
bool spare_for(const Strings& dependants, PackageTransaction& transaction,
               const PackageDatabase& installed, Strings& left) {
  const auto needed = installed.with_dependencies(dependants, Recommends::left_out);
  const size_t before = left.size();
  for (const bool removals : {true, false}) {
    for (auto& request : transaction.requests) {
      const InstalledPackage* now = installed.find(request.name);
      if (now == nullptr || !needed.contains(now->name) ||
          !(removals ? request.absent
                     : !request.version.empty() && request.version != now->version)) {
        continue;
      }
      left.push_back(fmt::format("{} {} stays, as it is needed by {}", now->name, now->version,
                                 join(dependants, ", ")));
      request = as_it_is(request, *now);
    }
    if (left.size() > before) {
      return true;
    }
  }
  return false;
}

}  // namespace

PackageRequest as_it_is(const PackageRequest& request, const InstalledPackage& now) {
  return {
      .name = request.name, .hold = request.hold, .only_upgrade = true, .automatic = now.automatic};
}

void fit_to_solver(PackageTransaction& transaction, const PackageDatabase& installed,
                   const Services& services, Strings& unrecoverable, Strings& left) {
  auto changes = keep_to_what_is_offered(transaction, installed, services, unrecoverable);
  PackageTransaction sparing = transaction;
  Strings spared;
  while (changes) {
    const Strings dependants = casualties_of(*changes, sparing, installed);
    if (dependants.empty()) {
      transaction = sparing;
      append(left, spared);
      return;
    }
    // What is left then conflicts with a package that comes back, and the step is destructive.
    if (!spare_for(dependants, sparing, installed, spared)) {
      return;
    }
    std::vector<Problem> problems;
    changes = try_out(sparing, services, problems);
  }
}

}  // namespace provision::resources
