#include "stack/select.hpp"

#include <fmt/core.h>

#include "stack/candidates.hpp"
#include "stack/refusal.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

// Leaves only what is installed, and returns whether there is any. A library of the system counts
// only for a stack that takes that library from the system anyway.
bool keep_installed(Options& options, const Options& chosen) {
  const auto stays = [&](const Option& option) {
    const Option* present = find_option(chosen, option.component);
    return option.kept && (!is_library(option.component) || !is_system_wide(option.from) ||
                           (present != nullptr && is_system_wide(present->from)));
  };
  if (std::ranges::none_of(options, stays)) {
    return false;
  }
  std::erase_if(options, std::not_fn(stays));
  return true;
}

// The search weighs two parts at a time, and so misses what a build's toolkit asks of the driver.
Options with_quietest_builds(Candidates candidates, Options chosen) {
  for (size_t part = 0; part < chosen.size(); ++part) {
    std::erase_if(candidates.parts[part], [&](const Option& option) {
      return option.tier > chosen[part].tier ||
             (option.framework != nullptr && option.version != chosen[part].version);
    });
  }
  for (size_t part = 0; part < chosen.size(); ++part) {
    for (const auto& build : candidates.parts[part]) {
      if (build.framework == nullptr || build.build == chosen[part].build ||
          warnings_of(chosen).empty()) {
        continue;
      }
      Parts parts = candidates.parts;
      parts[part] = {build};
      const auto other = search(parts).chosen;
      if (other && warnings_of(*other).size() < warnings_of(chosen).size()) {
        chosen = *other;
      }
    }
  }
  return chosen;
}

// The driver is the most intrusive to replace, so it is kept first.
Options keep_what_serves(Candidates& candidates, Options chosen, const Catalog& catalog) {
  Strings order = catalog.components();
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
  std::rotate(order.begin(), order.end() - 1, order.end());
  for (const auto& name : order) {
    if (!includes(candidates.names, name)) {
      continue;
    }
    const Options all = candidates.of(name);
    if (!keep_installed(candidates.of(name), chosen) || find_option(chosen, name)->kept) {
      continue;
    }
    if (const auto kept = search(candidates.parts).chosen) {
      chosen = *kept;
    } else {
      candidates.of(name) = all;
    }
  }
  return chosen;
}

std::string why_from_host(const Option& option, const Facts& facts) {
  if (option.component != "driver") {
    return "the one that is there";
  }
  return facts.wsl ? "Windows provides it" : "none is installed by this recipe";
}

// The recipe has no say in a version that the machine dictates.
bool is_named(const Option& option, const Constraint& constraint) {
  const bool is_dictated = (option.from == "host" && constraint.sources.size() == 1) ||
                           (option.component == "python" && option.from == "system");
  return !is_dictated && includes(constraint.mentioned(true), option.version);
}

std::string why_of(const Option& option, const Constraint& constraint, const Options& chosen,
                   const Facts& facts) {
  if (option.from == "host" && constraint.sources.size() == 1) {
    return why_from_host(option, facts);
  }
  if (option.component == "python" && option.from == "system") {
    return "the system's own";
  }
  if (is_named(option, constraint)) {
    return "as the recipe says";
  }
  if (option.kept || option.from == "host") {
    return "it is installed, and serves";
  }
  if (option.from == "uv" && includes(constraint.first_choices, option.version)) {
    return "the system's series";
  }
  if (includes(constraint.first_choices, option.version)) {
    return is_within(facts.installed_driver(), option.version)
               ? "the branch in use"
               : "the one that the recipe's range names";
  }
  if (!option.merit.empty()) {
    return option.merit;
  }
  if (option.from == "pip" && option.framework == nullptr) {
    return contains(option.version, ".") ? "the framework's wheels bring it"
                                         : "the framework's wheels bring one of that series";
  }
  const Option* tested = find_option(chosen, Packaging::toolkit);
  if (tested != nullptr && (option.component == "cuda" || option.component == "cudnn") &&
      is_within(option.version, (*tested->row)[option.component].text)) {
    return fmt::format("what {} was tested with", tested->framework->title);
  }
  if (option.version.empty()) {
    return "conda chooses";
  }
  return constraint.limits.empty() ? "the newest that suits"
                                   : "the newest " + constraint.text() + " that suits";
}

bool uses_open_module(const Option& driver, const Constraints& constraints, const Site& site) {
  if (const std::string module = module_for(constraints.cards, site); !module.empty()) {
    return module == "open";
  }
  const bool stays_on_branch = first_numbers(driver.version, 1) == constraints.installed_branch;
  return driver.kept || stays_on_branch ? site.facts.open_module
                                        : (*driver.row)["open"].flag() == true;
}

// The search weighs whole branches. Bounds that lie inside one are left to the package manager.
std::string driver_range_of(const Option& driver, const Constraint& constraint,
                            const Options& chosen) {
  Strings bounds{driver.version};
  const auto add = [&](const std::string& range) {
    if (contains(range, first_numbers(driver.version, 1) + ".")) {
      add_once(bounds, range);
    }
  };
  for (const auto& limit : constraint.limits) {
    add(limit.text);
  }
  for (const auto& option : chosen) {
    for (const auto& need : option.needs) {
      if (need.on == "driver" && need.strength == Strength::required && need.range) {
        add(need.range->str());
      }
    }
  }
  return join(bounds, ", ");
}

void require_system_toolkit(const Selection& selection, const Value& words) {
  const Component* cuda = selection.find("cuda");
  if (cuda == nullptr || !is_system_wide(cuda->from) || cuda->version.empty()) {
    throw Error(
        "nccl goes beside the system's toolkit, and this stack has none",
        "add `cuda: {from: system}`, or leave it out; the frameworks' wheels bring their own",
        words.position);
  }
}

void add_add_ons(Selection& selection, const Value& stack) {
  for (const std::string name : {"container_toolkit", "fabric_manager", "nccl", "dcgm"}) {
    const Value& words = stack[name];
    if (!is_on(words)) {
      continue;
    }
    Component component{.from = "system", .hold = words["hold"].flag() != false, .wanted = words};
    const std::string range = words["version"].text_or(words.flag() ? "*" : words.text_or("*"));
    const Limit limit = range_limit(range, words.position);
    component.version = limit.names ? limit.mentioned.front() : "";
    component.range = limit.names || limit.mentioned.empty() ? "" : range;
    component.is_named = limit.names && name != "fabric_manager";
    component.why = limit.names ? "as the recipe says" : "the one that the repository has";
    if (name == "nccl") {
      require_system_toolkit(selection, words);
    }
    if ((name == "nccl" || name == "dcgm") && !component.range.empty()) {
      throw Error(name + " takes no range", "give a release, a series or latest", words.position);
    }
    if (name == "fabric_manager") {
      component.version = selection.components.at("driver").version;
      component.why = "it must match the driver";
      if (!component.version.empty() && !limit.admits(component.version)) {
        throw Error(
            fmt::format("fabric_manager {} cannot work with driver {}", range, component.version),
            "it must have the driver's version; write `fabric_manager: true`", words.position);
      }
    }
    selection.components[name] = component;
  }
}

// The system has room for many toolkits, and for each major version of a library.
bool takes_place_of(const Option& option, const Installed& installed) {
  if (!is_system_wide(installed.from) ||
      !(option.component == "cuda" || is_library(option.component))) {
    return true;
  }
  return is_library(option.component) && option.from == installed.from &&
         is_within(option.version, first_numbers(installed.version, 1)) &&
         (installed.from == "system" || installed.build == option.build);
}

// Warns of what the stack replaces although the recipe's ranges would let it stay.
void warn_of_moves(Selection& selection, const Option& option, const Constraint& constraint) {
  for (const auto& installed : constraint.installed) {
    if (!option.kept && takes_place_of(option, installed) && !option.version.empty() &&
        constraint.admits(installed.version) && !is_within(installed.version, option.version)) {
      selection.warnings.push_back(
          fmt::format("{} {} does not suit this stack, and gives way to {}", option.component,
                      installed.version, option.version));
    }
  }
}

void warn_of_unseen_driver(Selection& selection, const Options& chosen, const Site& site) {
  const Option* cuda = find_option(chosen, "cuda");
  if (site.facts.wsl && site.facts.driver.empty() && site.facts.driver_on_disk.empty() &&
      cuda != nullptr && !site.stack.has("cuda")) {
    selection.warnings.push_back(
        fmt::format("cuda {} was chosen without seeing Windows's driver or card; give `gpu` or "
                    "`cuda` if either is not recent",
                    cuda->version));
  }
}

}  // namespace

std::optional<Options> try_choose(const Constraints& constraints, const Site& site) {
  Candidates candidates = candidates_for(constraints, site);
  Parts installed = candidates.parts;
  bool keeps = false;
  for (auto& options : installed) {
    keeps = keep_installed(options, {}) || keeps;
  }
  auto chosen = search(installed).chosen;
  if (!chosen && keeps) {
    chosen = search(candidates.parts).chosen;
  }
  if (!chosen) {
    return std::nullopt;
  }
  Options kept = keep_what_serves(candidates, *chosen, site.catalog);
  return with_quietest_builds(std::move(candidates), std::move(kept));
}

Options choose(const Constraints& constraints, const Site& site) {
  if (auto chosen = try_choose(constraints, site)) {
    return std::move(*chosen);
  }
  throw Error(explain_refusal(constraints, site));
}

Strings warnings_of(const Options& chosen) {
  Strings warnings;
  for (auto one = chosen.begin(); one != chosen.end(); ++one) {
    if (!one->caveat.empty()) {
      warnings.push_back(one->caveat);
    }
    for (auto other = one + 1; other != chosen.end(); ++other) {
      for (const auto& clash : clashes(*one, *other, Strength::advised)) {
        warnings.push_back(clash.rule() + "; this stack has " + clash.other->label);
      }
    }
  }
  return warnings;
}

Selection selection_of(const Options& chosen, const Constraints& constraints, const Site& site) {
  Selection selection{.warnings = constraints.warnings};
  append(selection.warnings, warnings_of(chosen));
  for (const auto& option : chosen) {
    selection.knows_cards = selection.knows_cards || option.component == "gpu";
    const auto constraint = constraints.parts.find(option.component);
    if (constraint == constraints.parts.end() || constraint->second.provided) {
      continue;
    }
    const Value& words = site.stack[option.component];
    const bool is_guess = option.from == "host" && !option.kept;
    selection.components[option.component] = {
        is_guess ? "" : option.version,
        option.from,
        words["hold"].flag() != false,
        option.kept,
        why_of(option, constraint->second, chosen, site.facts),
        words,
        "",
        is_named(option, constraint->second)};
    warn_of_moves(selection, option, constraint->second);
    if (option.component == "driver") {
      selection.open_module = uses_open_module(option, constraints, site);
      selection.driver_range = driver_range_of(option, constraint->second, chosen);
      warn_of_unseen_driver(selection, chosen, site);
    }
  }
  if (constraints.compat != nullptr) {
    selection.components.at("driver").version = leading_version(site.facts.installed_driver());
    selection.components["cuda_compat"] = {.version = (*constraints.compat)["version"].text,
                                           .from = "tarball",
                                           .why = "programs see this driver's libraries"};
  }
  add_add_ons(selection, site.stack);
  return selection;
}

}  // namespace provision::stack
