#include "stack/stack.hpp"

#include "recipe/conditions.hpp"
#include "stack/cuda_compat.hpp"
#include "stack/fixes.hpp"
#include "stack/library_wheels.hpp"
#include "stack/look_ups.hpp"
#include "stack/python_resources.hpp"
#include "stack/read_constraints.hpp"
#include "stack/refusal.hpp"
#include "stack/select.hpp"
#include "stack/served.hpp"
#include "stack/system.hpp"
#include "stack/torch_wheels.hpp"

namespace provision::stack {
namespace {

Options choose_for(const Request& request, const Constraints& constraints, const Site& site) {
  if (auto chosen = try_choose(constraints, site)) {
    return std::move(*chosen);
  }
  throw Error(explain_refusal(constraints, request, site));
}

// The recipe's other environments must make sense too, and suit the stack's driver.
Strings judge_other_places(const Request& request, const Constraints& of_stack,
                           const Options& chosen, const Site& site, std::vector<Resource>& own) {
  Strings warnings;
  std::vector<Place> seen{place_of(request, site.catalog)};
  for (const auto& resource : request.resources) {
    const auto place = place_of(resource);
    if (!place || includes(seen, *place)) {
      continue;
    }
    seen.push_back(*place);
    const Constraints constraints = constraints_in(*place, request, of_stack, chosen, site);
    if (constraints.has_framework() ||
        (constraints.has("cuda") && !constraints.parts.at("cuda").limits.empty())) {
      const Options there = choose(constraints, site);
      bound_open_ranges(own, *place, constraints, there);
      bound_own_cudnn(own, *place, there, site.catalog);
      for (const auto& warning : warnings_of(there)) {
        warnings.push_back("in " + place->text + ": " + warning);
      }
    }
  }
  return warnings;
}

// The installer takes the newest that the recipe's own range allows, and that may not fit.
Strings warn_of_open_ranges(const Constraints& constraints, const Options& chosen) {
  Strings warnings;
  for (const auto& [name, constraint] : constraints.parts) {
    const Option* option = find_option(chosen, name);
    if (constraints.needs_gpu && constraints.is_framework(name) && constraint.provided &&
        !constraint.for_cpu && option != nullptr && !is_bounded(*option, constraint) &&
        constraint.mentioned(true).empty()) {
      warnings.push_back("the recipe's packages leave the version of " + name + " open; put " +
                         name + " in `stack` to get one that fits, such as " + option->version);
    }
  }
  return warnings;
}

std::vector<Choice> choices_of(const Selection& selection, const Constraints& constraints) {
  Strings names = constraints.catalog->components();
  names.insert(names.end(), k_add_ons.begin(), k_add_ons.end());
  std::vector<Choice> choices;
  for (const auto& name : names) {
    if (const Component* component = selection.find(name)) {
      const bool for_cpu = constraints.has(name) && constraints.parts.at(name).for_cpu;
      // TensorFlow's wheel has GPU code too, which it does not use without CUDA's libraries.
      const bool has_gpu_code =
          component->from == "pip" &&
          is_packaged(constraints.catalog->framework(name), Packaging::toolkit);
      const char* const how = has_gpu_code ? ", without CUDA's wheels" : ", built without CUDA";
      choices.push_back({name, component->version, component->from, component->why,
                         for_cpu ? how : "", false, for_cpu, component->is_named});
    }
  }
  return choices;
}

// A list of packages that names only Python says nothing about a GPU.
void add_judged(Resolution& resolution, const Constraints& constraints, const Options& chosen,
                const Value& stack) {
  std::vector<Choice> judged;
  for (const auto& name : constraints.catalog->components()) {
    const auto found = constraints.parts.find(name);
    if (found == constraints.parts.end() || !found->second.provided || !found->second.is_named) {
      continue;
    }
    const Constraint& constraint = found->second;
    std::string remark;
    const Option* option = find_option(chosen, name);
    const bool is_served = option != nullptr && constraint.indexes.has_pypi && !constraint.for_cpu;
    const std::string& build = is_served ? option->build : constraint.build;
    if (option != nullptr && is_bounded(*option, constraint)) {
      remark += "; no release after " + option->version + " suits";
    }
    remark += build.empty() ? "" : ", built for CUDA " + build;
    remark += constraint.for_cpu ? ", built without CUDA" : "";
    judged.push_back({name, constraint.text(),
                      constraint.is_wheel ? "pip" : constraint.sources.front(),
                      "the recipe's packages name it", remark, true, constraint.for_cpu});
    if (constraints.is_framework(name) && !constraint.for_cpu && stack["gpu"].flag() == true) {
      resolution.own_frameworks.push_back(name);
    }
  }
  if (std::ranges::count(judged, "python", &Choice::component) < std::ssize(judged)) {
    resolution.choices.insert(resolution.choices.begin(), judged.begin(), judged.end());
  }
}

bool has_system_side(const Selection& selection, const Value& stack) {
  return is_on(stack["driver"]["persistence"]) || is_on(stack["driver"]["peermem"]) ||
         std::ranges::any_of(selection.components, [](const auto& entry) {
           return entry.first != "cuda_compat" &&
                  includes(Strings{"system", "tarball"}, entry.second.from);
         });
}

Strings standing_of(const Selection& selection, const std::vector<Resource>& resources,
                    const Request& request) {
  Strings standing;
  for (const auto& [name, component] : selection.components) {
    const bool is_spelled_out =
        name != "driver" && std::ranges::count(resources, name, &Resource::component) > 0;
    if ((component.kept || component.from == "host") && !is_spelled_out) {
      standing.push_back(name);
    }
  }
  // The Fabric Manager that came with a driver stays for as long as that driver does.
  if (const std::string name = "fabric_manager";
      request.system.has_nvswitch && selection.find("driver") != nullptr &&
      selection.find(name) == nullptr && !request.stack.has(name)) {
    standing.push_back(name);
  }
  return standing;
}

bool resolves(const Request& request, const Facts& facts, const Catalog& catalog) {
  return succeeds([&] { resolve(request, facts, catalog); });
}

// Counts the versions that must change in a stack that has no solution.
size_t changes_needed(const Request& request, const Facts& facts, const Catalog& catalog) {
  const Site site{request.stack, request.folder, facts, catalog};
  try {
    const Constraints constraints = constraints_of(request, site);
    const auto fixes = recipe_fixes(core_of(constraints, site), constraints, site);
    return fixes.empty() ? SIZE_MAX : fixes.front().changes.size();
  } catch (const Error&) {
    return SIZE_MAX;
  }
}

}  // namespace

Resolution resolve(const Request& request, const Facts& facts, const Catalog& catalog) {
  const Site site{request.stack, request.folder, facts, catalog};
  const Constraints constraints = constraints_of(request, site);
  const Options chosen =
      constraints.parts.empty() ? Options{} : choose_for(request, constraints, site);
  Selection selection = selection_of(chosen, constraints, site);
  const Strings open_ranges = warn_of_open_ranges(constraints, chosen);
  append(selection.warnings, open_ranges);
  std::vector<Resource> own = request.resources;
  bound_open_ranges(own, place_of(request, catalog), constraints, chosen);
  bound_own_cudnn(own, place_of(request, catalog), chosen, catalog);
  append(selection.warnings, judge_other_places(request, constraints, chosen, site, own));

  Resolution resolution{.open_ranges = open_ranges, .needs_gpu = constraints.needs_gpu};
  if (has_system_side(selection, request.stack)) {
    resolution.resources = system_resources(selection, request, site);
  }
  resolution.standing = standing_of(selection, resolution.resources, request);
  if (const Option* torch = find_option(chosen, Packaging::indexes);
      torch != nullptr && constraints.needs_gpu &&
      constraints.parts.at(torch->component).is_left_to_pip()) {
    tie_own_torch(own, *torch, request, site);
  }
  append(resolution.resources, python_resources(selection, chosen, request, site, own));
  append(resolution.resources, own);
  append(resolution.resources, compat_resources(constraints.compat, request, site));
  if (const Component* driver = selection.find("driver");
      driver != nullptr && driver->from == "system" && !driver->kept && request.upgrades.empty() &&
      !request.system.is_driver_incomplete && compat_would_serve(request, facts, catalog)) {
    selection.warnings.push_back(std::string("to spare the new driver, ") + k_compat_remedy);
  }
  resolution.look_ups = look_ups_of(constraints, chosen, request, site);
  resolution.choices = choices_of(selection, constraints);
  add_judged(resolution, constraints, chosen, request.stack);
  resolution.warnings = selection.warnings;
  resolution.toolkit_home = selection.toolkit_home;
  resolution.library_folders = selection.library_folders;
  return resolution;
}

bool has_solution(const Request& request, const Facts& facts, const Catalog& catalog) {
  const Site site{request.stack, request.folder, facts, catalog};
  try {
    return can_meet(constraints_of(request, site), site);
  } catch (const Error&) {
    return false;
  }
}

Facts best_system(const std::vector<Value>& targets,
                  const std::function<Request(const Facts&)>& request_on, const Catalog& catalog) {
  std::vector<Facts> systems = allowed_systems(targets, catalog);
  Facts first = catalog.fresh_facts(targets);
  std::erase_if(systems, [&](const Facts& each) { return each.description == first.description; });
  if (systems.empty()) {
    return first;
  }
  systems.insert(systems.begin(), first);
  // Its versions may suit a system that lacks something else, such as an add-on's package.
  const Facts* solvable = nullptr;
  for (const auto& system : systems) {
    const Request request = request_on(system);
    if (has_solution(request, system, catalog)) {
      if (resolves(request, system, catalog)) {
        return system;
      }
      solvable = solvable == nullptr ? &system : solvable;
    }
  }
  if (solvable != nullptr) {
    return *solvable;
  }
  size_t best = 0;
  size_t fewest = SIZE_MAX;
  for (size_t index = 0; index < systems.size() && fewest > 1; ++index) {
    const size_t changes = changes_needed(request_on(systems[index]), systems[index], catalog);
    if (changes < fewest) {
      best = index;
      fewest = changes;
    }
  }
  return systems[best];
}

std::vector<Facts> allowed_systems(const std::vector<Value>& targets, const Catalog& catalog) {
  const std::string arch = catalog.fresh_facts(targets).arch;
  std::vector<Facts> systems;
  std::vector<Value> rows = catalog.rows("platforms");
  append(rows, catalog.rows("derivatives"));
  for (const auto& row : rows) {
    const Facts facts = catalog.fresh_facts({Value::map_of(
        {{"os", row["os"]}, {"release", row["release"]}, {"arch", Value::of(arch)}})});
    if (std::ranges::none_of(targets, [&](const Value& target) {
          return recipe::first_mismatch(target, facts) != nullptr;
        })) {
      systems.push_back(facts);
    }
  }
  return systems;
}

}  // namespace provision::stack
