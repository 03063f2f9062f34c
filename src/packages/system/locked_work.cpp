#include "packages/system/locked_work.hpp"

#include <fmt/core.h>

#include "engine/locked.hpp"
#include "packages/system/driver_release.hpp"

namespace provision {
namespace {

std::vector<LockedPackage> wanted_packages(const LockedSet& set, const PackageWork& work) {
  std::vector<LockedPackage> packages = set.packages;
  for (const auto& request : work.install) {
    if (request.file) {
      packages.push_back({request.name, request.version, "", *request.file});
    } else if (includes(set.presupposes, request.name)) {
      throw Error(
          fmt::format("the lock lacks {}, which was installed where it was made", request.name),
          "run `provision lock` on a system like this one", request.position);
    }
  }
  return packages;
}

}  // namespace

LockedWork locked_work(const LockedSet& set, const PackageTransaction& transaction,
                       const PackageWork& work, const PackageDatabase& installed) {
  LockedWork locked{.work = work};
  auto& changes = locked.solution.changes;
  for (const auto& package : wanted_packages(set, work)) {
    const InstalledPackage* found = installed.find(package.name);
    const InstalledPackage old = found != nullptr && found->unpacked ? *found : InstalledPackage{};
    if (old.installed &&
        (old.version == package.version || includes(old.older_versions, package.version))) {
      continue;
    }
    locked.install.push_back(package);
    changes.push_back(change_to(package, old.version, installed.scheme()));
    // The manager would mark a package that is given as a file as installed by hand.
    if (request_for(package.name, transaction, installed) == nullptr &&
        (!old.unpacked || old.automatic)) {
      locked.work.mark_automatic.push_back(package.name);
    }
  }
  for (const auto& name : locked.install.empty() ? Strings{} : set.removes) {
    const InstalledPackage* old = installed.find(name);
    if (old != nullptr && old->unpacked && !includes(locked.work.remove, name)) {
      locked.work.remove.push_back(name);
    }
  }
  for (const auto& name : locked.work.remove) {
    changes.push_back({name, installed.find(name)->version});
  }
  std::ranges::stable_sort(changes, {}, &PackageChange::name);
  if (const std::string fault = release_fault(changes, transaction, installed); !fault.empty()) {
    throw Error(Problem{"the lock does not give this system the driver that the recipe asks for",
                        "run `provision lock` again, on a system like this one",
                        {},
                        {"with its packages, " + fault}});
  }
  locked.work.chooses_release = false;
  // A lock is permission enough to lower a version.
  std::vector<PackageChange> level = changes;
  for (auto& change : level) {
    change.lowers = false;
  }
  require_allowed(level, transaction, installed);
  for (const auto& change : changes) {
    const PackageRequest* request = request_for(change.name, transaction, installed);
    if (request != nullptr && request->hold == true && !includes(locked.work.hold, change.name)) {
      locked.work.hold.push_back(change.name);
    }
  }
  locked.work.follow(changes, transaction);
  return locked;
}

void require_locked(const std::vector<PackageChange>& changes, const LockedWork& locked) {
  const auto is_among = [](const PackageChange& change, const std::vector<PackageChange>& others) {
    return std::ranges::any_of(others, [&](const PackageChange& other) {
      return other.name == change.name && other.to == change.to;
    });
  };
  Problem problem{"the lock does not fit this system's packages",
                  "run `provision lock` on a system like this one"};
  for (const auto& change : changes) {
    if (!is_among(change, locked.solution.changes)) {
      problem.details.push_back(fmt::format("it would also have to {} {}",
                                            change.removes() ? "remove" : "install", change.name));
    }
  }
  for (const auto& change : locked.solution.changes) {
    if (!is_among(change, changes)) {
      problem.details.push_back(
          fmt::format("it could not {} {}", change.removes() ? "remove" : "install", change.name));
    }
  }
  if (!problem.details.empty()) {
    throw Error(problem);
  }
}

}  // namespace provision
