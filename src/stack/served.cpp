#include "stack/served.hpp"

#include <fmt/core.h>

#include "stack/library_wheels.hpp"
#include "stack/needs.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

// pip leaves an installed build alone, and so does provision, unless the recipe points to another.
bool keeps_build(const Release& release, const Constraint& constraint, const Site& site) {
  if (release.installed == nullptr || !constraint.is_left_to_pip() ||
      release.installed->build.empty()) {
    return false;
  }
  const std::string& build = release.installed->build;
  if (!constraint.build.empty()) {
    return build == constraint.build;
  }
  return constraint.indexes.tags.empty() || includes(constraint.indexes.tags, tag_of(build)) ||
         build == constraint.indexes.cuda_for(*release.row, site);
}

bool suits_python(const Value& row, const Constraints& constraints, const Site& site) {
  if (!constraints.has("python")) {
    return true;
  }
  const Constraint& python = constraints.parts.at("python");
  Releases pythons = admitted(releases_in(site.catalog.rows("python")), python, "", 1);
  if (std::ranges::any_of(pythons, [](const Release& each) { return each.installed != nullptr; })) {
    std::erase_if(pythons, [](const Release& each) { return each.installed == nullptr; });
  }
  return std::ranges::any_of(
      pythons, [&](const Release& each) { return is_in_range(each.version, row["python"].text); });
}

bool suits_pairs(const Framework& framework, const Release& release, const Constraints& constraints,
                 const Catalog& catalog) {
  const Option torch{.component = framework.name,
                     .version = release.version,
                     .row = release.row,
                     .framework = &framework};
  return std::ranges::all_of(pins_of(torch, catalog), [&](const Pin& pin) {
    return !includes(framework.pairs, pin.package) || !constraints.has(pin.package) ||
           pin.leaves_room_for(constraints.parts.at(pin.package));
  });
}

bool has_wheel(const Framework& framework, const Release& release, const Constraints& constraints,
               const Site& site) {
  const Value& row = *release.row;
  const Value& glibc = platform_of(site)["glibc"];
  if (glibc.is_set() && row.has("glibc") && dotted(glibc.text) < dotted(row["glibc"].text)) {
    return false;
  }
  const std::string& build = constraints.parts.at(framework.name).build;
  return suits_python(row, constraints, site) &&
         (framework.packaging != Packaging::indexes ||
          ((build.empty() || includes(row["builds"].texts(), build)) &&
           suits_pairs(framework, release, constraints, site.catalog)));
}

// Beyond x86-64, the catalog knows PyPI's builds alone, so the stack takes no other by itself.
bool is_held_to_pypi(const Constraint& constraint, const Site& site) {
  const std::string& torch = site.catalog.framework(Packaging::indexes).name;
  const bool is_open = !constraint.provided && !site.stack[torch].has("index");
  return !site.catalog.has_gpu_stacks(site.facts) && constraint.build.empty() &&
         constraint.indexes.tags.empty() && (is_open || constraint.indexes.has_pypi);
}

}  // namespace

std::string served_cuda(const Release& release, const Constraint& constraint, const Site& site) {
  if (keeps_build(release, constraint, site)) {
    return release.installed->build;
  }
  if (!constraint.build.empty()) {
    return "";
  }
  // A release that is newer than the catalog may be in any index.
  if (release.knowledge == Release::Knowledge::newer && !constraint.indexes.tags.empty()) {
    return cuda_of_tag(constraint.indexes.tags.front());
  }
  return is_held_to_pypi(constraint, site) ? pypi_cuda(*release.row, site)
                                           : constraint.indexes.cuda_for(*release.row, site);
}

void judge_for_processor(Option& option, const Constraint& constraint, const Site& site) {
  const std::string& arch = site.facts.arch;
  const Strings same_wheels = site.catalog.processor(site.facts)["same_wheels"].texts();
  if (site.catalog.has_gpu_stacks(site.facts) || constraint.for_cpu ||
      (option.from == "pip" && includes(same_wheels, option.component))) {
    return;
  }
  const bool is_torch = is_packaged(option.framework, Packaging::indexes);
  const bool from_pypi =
      option.from == "pip" && (is_torch ? is_held_to_pypi(constraint, site) : !constraint.provided);
  if (from_pypi && is_torch && option.build == pypi_cuda(*option.row, site)) {
    return;
  }
  if (from_pypi && !(constraint.provided && option.kept)) {
    option.needs.push_back(never(
        "target", fmt::format("has no CUDA build for {} on PyPI that the catalog knows", arch)));
    return;
  }
  // Only a build's own tag says which toolkit it needs.
  std::erase_if(option.needs, [&](const Need& need) {
    return need.on != "cuda" || (constraint.provided && constraint.build.empty());
  });
  option.caveat =
      fmt::format("the catalog does not know this build of {} for {}, so it was not checked",
                  option.label, arch);
}

Releases taken_by_pip(const Framework& framework, const Releases& releases,
                      const Constraints& constraints, const Site& site) {
  const Constraint& constraint = constraints.parts.at(framework.name);
  const auto taken = std::ranges::find_if(releases, [&](const Release& each) {
    return framework.packaging == Packaging::indexes
               ? keeps_build(each, constraint, site) &&
                     suits_pairs(framework, each, constraints, site.catalog)
               : each.installed != nullptr;
  });
  if (taken != releases.end()) {
    return {*taken};
  }
  Releases found = releases;
  std::erase_if(
      found, [&](const Release& each) { return !has_wheel(framework, each, constraints, site); });
  return found.empty() ? releases : found;
}

bool is_bounded(const Option& framework, const Constraint& constraint) {
  return framework.framework != nullptr && constraint.is_left_to_pip() && framework.tier > 0;
}

void bound_open_ranges(std::vector<Resource>& own, const Place& place,
                       const Constraints& constraints, const Options& chosen) {
  for (auto& resource : own) {
    if (resource.kind != "pip" || place_of(resource) != place) {
      continue;
    }
    for (const auto& spec : resource.keys["packages"].each()) {
      const auto mention = mention_in(spec, "pip", *constraints.catalog);
      const Option* option = mention ? find_option(chosen, mention->component) : nullptr;
      if (option == nullptr || !is_bounded(*option, constraints.parts.at(option->component))) {
        continue;
      }
      const std::string& version = option->version;
      add_constraint(resource,
                     mention->package + (split(version, '.').size() < 3 ? "<" + next_series(version)
                                                                        : "<=" + version));
    }
  }
}

void add_constraint(Resource& pip, const std::string& constraint) {
  Value constraints = Value::list_of({});
  append(constraints.items, pip.keys["constraints"].each());
  constraints.items.push_back(Value::of(constraint));
  constraints.locate(pip.position);
  pip.keys.set("constraints", constraints);
}

}  // namespace provision::stack
