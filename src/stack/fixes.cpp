#include "stack/fixes.hpp"

#include <fmt/core.h>

#include "host/facts.hpp"
#include "stack/candidates.hpp"
#include "stack/library_wheels.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

// Returns the distinct versions of `options`, the nearest to `wanted` first.
Strings by_distance(const Options& options, const std::string& wanted) {
  Strings sorted{wanted};
  for (const auto& option : options) {
    if (!option.version.empty() && !includes(sorted, option.version)) {
      sorted.push_back(option.version);
    }
  }
  std::ranges::sort(sorted, {}, [](const std::string& version) { return dotted(version); });
  const auto at = static_cast<size_t>(std::ranges::find(sorted, wanted) - sorted.begin());
  Strings nearest{wanted};
  for (size_t step = 1; step < sorted.size(); ++step) {
    for (const size_t index : {at + step, at - step}) {
      if (index < sorted.size()) {
        nearest.push_back(sorted[index]);
      }
    }
  }
  return nearest;
}

// Narrows the part to its nearest version that works. At least one version must work.
std::string narrow_to_nearest(Candidates& candidates, const std::string& name,
                              const std::string& wanted) {
  const Options all = candidates.of(name);
  for (const auto& version : by_distance(all, wanted)) {
    Options& options = candidates.of(name) = all;
    std::erase_if(options, [&](const Option& option) { return option.version != version; });
    if (is_solvable(candidates.parts)) {
      return version;
    }
  }
  candidates.of(name) = all;
  return "";
}

// A user who wrote "cudnn: 9" is told 8, and not 8.9.7.29.
std::string as_exact_as(const std::string& written, const std::string& name,
                        const std::string& version) {
  const size_t least = name == "driver" || is_library(name) ? 1 : 2;
  return first_numbers(version, std::max(least, split(written, '.').size()));
}

void add_pins(Fix& fix, const std::string& package, const Catalog& catalog) {
  for (const auto& option : fix.stack) {
    for (const auto& pin : pins_of(option, catalog)) {
      if (pin.package == package) {
        fix.changes.push_back(pin.requirement);
      }
    }
  }
}

// `relaxed` has a solution. The result is resolved as the changed recipe would be.
std::optional<Fix> pin_nearest(const Constraints& constraints, const Constraints& relaxed,
                               const Strings& freed, const Site& site) {
  Candidates candidates = candidates_for(relaxed, site);
  Fix fix{.constraints = relaxed};
  for (const auto& name : freed) {
    if (!site.catalog.is_component(name) || !includes(candidates.names, name)) {
      continue;
    }
    const Constraint& constraint = constraints.parts.at(name);
    const Strings wanted = constraint.mentioned();
    const std::string near = wanted.empty() ? k_above_all : wanted.front();
    const std::string version = narrow_to_nearest(candidates, name, near);
    Constraint& pinned = fix.constraints.parts.at(name) = constraint;
    const bool is_open = constraint.limits.empty() ||
                         (constraint.is_left_to_pip() && constraint.mentioned(true).empty());
    if (!version.empty() && (is_open || !constraint.build.empty() || !constraint.admits(version))) {
      pinned.limits = {range_limit(as_exact_as(near, name, version), {})};
      if (const auto stack =
              constraint.build.empty() ? std::nullopt : search(candidates.parts).chosen) {
        pinned.build = find_option(*stack, name)->build;
      }
      fix.changes.push_back(pinned.label(name));
    }
  }
  const auto chosen = outcome_of(fix.constraints, site).chosen;
  if (!chosen) {
    return std::nullopt;
  }
  fix.stack = *chosen;
  for (const auto& name : freed) {
    add_pins(fix, name, site.catalog);
  }
  return fix.changes.empty() ? std::nullopt : std::optional(fix);
}

// A framework is what people come for, so it is the last to change.
Strings changeable(const Core& core) {
  Strings names(core.bound.rbegin(), core.bound.rend());
  std::erase_if(
      names, [&](const std::string& name) { return !core.constraints.parts.at(name).is_stated(); });
  return names;
}

// Frees `first`, and whatever else still clashes then, up to `most` parts.
std::optional<Fix> fix_by(const std::string& first, size_t most, const Constraints& constraints,
                          const Site& site) {
  Constraints relaxed = constraints;
  Strings freed;
  for (Strings next{first}; !next.empty();) {
    freed.push_back(next.front());
    relaxed.parts.at(next.front()).allow_any_version();
    if (can_meet(relaxed, site)) {
      return pin_nearest(constraints, relaxed, freed, site);
    }
    next = freed.size() < most ? changeable(core_of(relaxed, site)) : Strings{};
  }
  return std::nullopt;
}

std::optional<Fix> first_fix(const Constraints& constraints, bool may_change, const Site& site) {
  if (const auto chosen = outcome_of(constraints, site).chosen) {
    return Fix{.constraints = constraints, .stack = *chosen};
  }
  const auto fixes =
      may_change ? recipe_fixes(core_of(constraints, site), constraints, site) : std::vector<Fix>{};
  return fixes.empty() ? std::nullopt : std::optional(fixes.front());
}

// Returns the branch that is there or, with none, the newest long-term one.
std::string usual_branch(const Constraint& driver, const Catalog& catalog) {
  Strings branches{"0"};
  for (const auto& row : catalog.rows("driver_branches")) {
    append(branches, row["kind"].text == "long-term" ? row["version"].texts() : Strings{});
  }
  return first_numbers(driver.installed.empty() ? std::ranges::max(branches, {}, dotted)
                                                : driver.installed.front().version,
                       1);
}

// Returns text such as "driver 525 to 580". The range starts at the working branch that is nearest
// to `usual`, and the fix's stack becomes the one with that branch.
std::string settle_drivers(Fix& fix, const std::string& usual, const Site& site) {
  Candidates all = candidates_for(fix.constraints, site);
  // A card whose compute capability is in doubt keeps the one that the fix takes. Cards come first.
  for (size_t card = 0; card < fix.constraints.cards.size(); ++card) {
    all.parts[card] = {fix.stack[card]};
  }
  Candidates high = all;
  Candidates low = all;
  const std::string newest = narrow_to_nearest(high, "driver", k_above_all);
  const std::string oldest = narrow_to_nearest(low, "driver", usual);
  fix.stack = search(low.parts).chosen.value_or(fix.stack);
  std::string text = "driver " + oldest;
  if (newest != oldest) {
    text += newest == all.of("driver").front().version ? " or later" : " to " + newest;
  }
  const std::string module = module_for(fix.constraints.cards, site);
  return module.empty() ? text : fmt::format("{} with the {} kernel module", text, module);
}

}  // namespace

std::vector<Fix> recipe_fixes(const Core& core, const Constraints& constraints, const Site& site) {
  std::vector<Fix> fixes;
  // Single changes are the quickest to find, and nearly always enough.
  for (const size_t most : {size_t{1}, constraints.parts.size()}) {
    for (const auto& name : fixes.empty() ? changeable(core) : Strings{}) {
      if (auto fix = fix_by(name, most, constraints, site)) {
        fixes.push_back(std::move(*fix));
      }
    }
  }
  std::ranges::stable_sort(fixes, {}, [](const Fix& fix) { return fix.changes.size(); });
  std::vector<Fix> fewest;
  for (const auto& fix : fixes) {
    const bool is_new = std::ranges::none_of(fewest, [&](const Fix& other) {
      return std::ranges::is_permutation(other.changes, fix.changes);
    });
    if (is_new && fix.changes.size() == fixes.front().changes.size()) {
      fewest.push_back(fix);
    }
  }
  return fewest;
}

bool lowers_driver_far(const Fix& fix, const Constraints& constraints) {
  // NVIDIA's branch numbers grow by this much in about three years.
  constexpr int64_t k_far = 100;
  const Option* driver = find_option(fix.stack, "driver");
  const Strings wanted = driver == nullptr ? Strings{} : constraints.parts.at("driver").mentioned();
  if (wanted.empty() || driver->version.empty()) {
    return false;
  }
  const auto branch = [](const std::string& version) {
    return static_cast<int64_t>(parse_number(first_numbers(version, 1)).value_or(0));
  };
  return branch(wanted.front()) - branch(driver->version) > k_far;
}

std::optional<Fix> machine_fix(const Constraints& constraints, bool may_change, const Site& site) {
  if (!constraints.has("driver") || constraints.parts.at("driver").owner == Owner::stack) {
    return std::nullopt;
  }
  const Constraint& present = constraints.parts.at("driver");
  Constraints changed = constraints;
  Constraint& driver = changed.parts.at("driver");
  driver.disown();
  if (present.owner == Owner::runfile) {
    driver.sources = {"system"};
    if (auto fix = first_fix(changed, may_change, site)) {
      fix->remedy = "remove that driver with `sudo nvidia-uninstall`";
      return fix;
    }
  }
  driver.sources = {"host"};
  if (driver.limits.empty()) {
    driver.allow_any_version();
  }
  auto fix = first_fix(changed, may_change, site);
  if (fix) {
    const std::string drivers = settle_drivers(*fix, usual_branch(present, site.catalog), site);
    if (site.facts.wsl) {
      fix->remedy = fmt::format("give Windows {}: {}", drivers, k_wsl_remedy);
      return fix;
    }
    fix->remedy = present.sources == Strings{"host"}
                      ? fmt::format("install {} on the host", drivers)
                      : fmt::format("install {} yourself and take it with `from: host`", drivers);
  }
  return fix;
}

}  // namespace provision::stack
