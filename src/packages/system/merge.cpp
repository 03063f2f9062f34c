#include "packages/system/merge.hpp"

#include <fmt/core.h>

#include "packages/system/manager.hpp"
#include "packages/system/package.hpp"
#include "packages/system/package_goal.hpp"
#include "util/version_range.hpp"

namespace provision {
namespace {

struct StackRequest {
  Goal* goal;
  PackageRequest* request;
};

// Returns whether `named`, an exact version or a wildcard, lies within `other`.
bool narrows(const VersionRange& named, const VersionRange& other, Scheme scheme) {
  if (!named.is_named()) {
    return false;
  }
  if (!contains(named.str(), "*")) {
    return other.contains(Version::parse(scheme, named.str()));
  }
  return other.is_named() && matches_glob(other.str(), named.str());
}

// Two open ranges are simply joined, and the solver finds out if a version lies in both.
std::optional<std::string> common_version(const std::string& first, const std::string& second,
                                          Scheme scheme) {
  const VersionRange one = VersionRange::parse(scheme, first.empty() ? "*" : first);
  const VersionRange other = VersionRange::parse(scheme, second.empty() ? "*" : second);
  if (first == second || other.is_any() || narrows(one, other, scheme)) {
    return first;
  }
  if (one.is_any() || narrows(other, one, scheme)) {
    return second;
  }
  return one.is_named() || other.is_named() ? std::nullopt : std::optional(first + ", " + second);
}

void merge(PackageRequest& stacks, PackageRequest& own, Scheme scheme) {
  const auto refuse = [&](const std::string& wanted, const std::string& key) {
    throw Error(
        fmt::format("the stack installs {} too, {}", own.name, wanted),
        fmt::format("leave `{}` out here, or change the stack at {}", key, stacks.position.str()),
        own.position);
  };
  const auto version = common_version(stacks.version, own.version, scheme);
  if (!version) {
    refuse(fmt::format("as version {}, not {}", stacks.version, own.version), "version");
  }
  if (stacks.hold && own.hold && stacks.hold != own.hold) {
    refuse(stacks.hold == true ? "and holds it" : "and releases it", "hold");
  }
  if (!stacks.module.empty() && !own.module.empty() && stacks.module != own.module) {
    refuse("from the stream " + stacks.module, "module");
  }
  stacks.version = version.value_or("");
  stacks.hold = stacks.hold ? stacks.hold : own.hold;
  stacks.module = stacks.module.empty() ? own.module : stacks.module;
  append(stacks.set, own.set);
  append(stacks.never, own.never);
  stacks.driver_release = stacks.driver_release ? stacks.driver_release : own.driver_release;
  stacks.is_driver = stacks.is_driver || own.is_driver;
  stacks.allow_downgrade = stacks.allow_downgrade || own.allow_downgrade;
  stacks.only_upgrade = stacks.only_upgrade && own.only_upgrade;
  stacks.held_sets = own.held_sets;
  const Position place = own.position;
  own = stacks;
  own.position = place;
}

}  // namespace

void merge_package_requests(const Goals& goals, const Facts& facts) {
  std::map<std::string, StackRequest> of_stack;
  Problems problems;
  std::vector<Path> removed;
  for (const auto& goal : goals) {
    append(removed, goal->absent ? goal->places : std::vector<Path>{});
  }
  // The stack's resources come first.
  for (const auto& goal : goals) {
    auto* packages = dynamic_cast<PackageGoal*>(goal.get());
    if (packages == nullptr || goal->absent) {
      continue;
    }
    packages->watch_files(removed);
    for (auto& request : packages->requests()) {
      const auto found = of_stack.find(request.name);
      if (goal->outline.id.starts_with("stack:")) {
        of_stack.emplace(request.name, StackRequest{goal.get(), &request});
      } else if (found != of_stack.end() && !request.file) {
        std::erase(found->second.goal->claims, package_claim(request.name));
        problems.attempt(request.position, [&] {
          merge(*found->second.request, request, system_manager(facts).scheme());
        });
      }
    }
  }
  problems.throw_if_any();
}

}  // namespace provision
