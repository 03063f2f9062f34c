#include "stack/refusal.hpp"

#include <fmt/core.h>

#include "stack/candidates.hpp"
#include "stack/series.hpp"

namespace provision::stack {
namespace {

Outcome outcome_of(const Wishes& wishes, const Site& site) {
  return search(candidates_for(wishes, site).parts);
}

// Whether the machine, and not the recipe, settles its version.
bool is_fixed(const std::string& component, const Wish& wish) {
  return !wish.installed.empty() && (wish.sources == Strings{"host"} ||
                                     (component == "python" && wish.sources == Strings{"system"}));
}

bool is_bound(const std::string& component, const Wish& wish) {
  return !wish.limits.empty() || !wish.build.empty() || is_fixed(component, wish);
}

void set_free(Wish& wish) {
  wish.limits = {range_limit(">= 0", {})};
  wish.build.clear();
  wish.installed.clear();
}

// The wishes less all that plays no part in the clash.
struct Core {
  Wishes wishes;
  Strings components;  // Those that are bound, and take part.
};

Core core_of(const Wishes& wishes, const Site& site, const Strings& free = {}) {
  Core core{wishes};
  const auto can_drop = [&](const auto& drop) {
    Wishes less = core.wishes;
    drop(less);
    const bool still_clashes = !outcome_of(less, site).chosen;
    if (still_clashes) {
      core.wishes = std::move(less);
    }
    return still_clashes;
  };
  can_drop([](Wishes& less) { less.on_target = false; });
  for (size_t card = wishes.cards.size(); card-- > 0;) {
    can_drop([&](Wishes& less) { less.cards.erase(less.cards.begin() + std::ptrdiff_t(card)); });
  }
  for (const auto& name : Strings(component_names().rbegin(), component_names().rend())) {
    if (!wishes.has(name)) {
      continue;
    }
    // The toolkit ties the other parts together, so it loses only its range.
    const bool plays_no_part = can_drop([&](Wishes& less) {
      name == "cuda" ? set_free(less.parts.at(name)) : void(less.parts.erase(name));
    });
    if (!plays_no_part && is_bound(name, wishes.parts.at(name)) && !includes(free, name)) {
      core.components.insert(core.components.begin(), name);
    }
  }
  return core;
}

std::string label_of(const std::string& component, const Wish& wish) {
  if (is_fixed(component, wish)) {
    return fmt::format("the {}'s {} {}", component == "python" ? "system" : "host", component,
                       wish.installed.front().version);
  }
  return std::string(trim(component + " " + wish.text())) +
         (wish.build.empty() ? "" : " for CUDA " + wish.build);
}

// A change of versions that makes the wishes work.
struct Fix {
  Strings changes;  // "cuda 10.1"
  Options stack;
};

// The distinct versions of `options`, the nearest to `wanted` first.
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

std::optional<Fix> pin_nearest(const Wishes& wishes, const Wishes& loose, const Strings& free,
                               const Site& site) {
  Candidates candidates = candidates_for(loose, site);
  Fix fix;
  for (const auto& name : free) {
    const Wish& wish = wishes.parts.at(name);
    Strings wanted = is_fixed(name, wish) ? Strings{wish.installed[0].version} : wish.mentioned();
    wanted.emplace_back("0");
    const Options all = candidates.of(name);
    for (const auto& version : by_distance(all, wanted.front())) {
      Options& options = candidates.of(name) = all;
      std::erase_if(options, [&](const Option& option) { return option.version != version; });
      if (const auto chosen = search(candidates.parts).chosen) {
        fix.changes.push_back(name + " " + version);
        fix.stack = *chosen;
        break;
      }
    }
  }
  return fix.changes.size() == free.size() ? std::optional(fix) : std::nullopt;
}

// The system's Python is what it is.
bool can_change(const std::string& component, const Wish& wish) {
  return component != "python" || !is_fixed(component, wish);
}

// Frees `first`, and whatever else still clashes then.
std::optional<Fix> fix_by(const std::string& first, const Wishes& wishes, const Site& site) {
  Wishes loose = wishes;
  Strings free;
  for (std::string next = first; !next.empty();) {
    free.push_back(next);
    set_free(loose.parts.at(next));
    if (outcome_of(loose, site).chosen) {
      return pin_nearest(wishes, loose, free, site);
    }
    next.clear();
    for (const auto& name : core_of(loose, site, free).components) {
      next = can_change(name, wishes.parts.at(name)) ? name : next;
    }
  }
  return std::nullopt;
}

std::string stack_text(const Options& stack) {
  Strings labels;
  for (const auto& option : stack) {
    if (!option.version.empty() && includes(component_names(), option.component)) {
      labels.push_back(option.label);
    }
  }
  return join(labels, ", ");
}

void add_fixes(Problem& problem, const Core& core, const Wishes& wishes, const Site& site) {
  std::vector<Fix> fixes;
  // A framework is what people come for, so it is the last to change.
  for (const auto& name : Strings(core.components.rbegin(), core.components.rend())) {
    if (const auto fix =
            can_change(name, wishes.parts.at(name)) ? fix_by(name, wishes, site) : std::nullopt) {
      fixes.push_back(*fix);
    }
  }
  if (fixes.empty()) {
    problem.hint = "no change of versions mends that; change a `from`, the cards or the target";
    return;
  }
  std::ranges::stable_sort(fixes, {}, [](const Fix& fix) { return fix.changes.size(); });
  Strings ways;
  for (const auto& fix : fixes) {
    if (fix.changes.size() == fixes.front().changes.size()) {
      ways.push_back(join(fix.changes, " with "));
    }
  }
  problem.hint = "change to " + join(ways, ", or to ");
  problem.details.push_back("the nearest stack that works: " + stack_text(fixes.front().stack));
}

// For a component that has no option at all.
std::string absence_of(const std::string& component, const Wish& wish) {
  if (is_fixed(component, wish)) {
    return fmt::format("{} is not {}", label_of(component, wish), wish.text());
  }
  if (wish.limits.size() > 1) {
    return fmt::format("no {} in the catalog is {} at once", component, wish.text());
  }
  return fmt::format("the catalog has no {}{}", label_of(component, wish),
                     wish.sources.size() == 1 ? " from " + wish.sources.front() : "");
}

std::string clash_of(const Core& core, const Site& site) {
  const Candidates candidates = candidates_for(core.wishes, site);
  Strings things;
  Strings machine;
  for (size_t part = 0; part < candidates.parts.size(); ++part) {
    const std::string& name = candidates.names[part];
    const Options& options = candidates.parts[part];
    if (options.empty()) {
      return absence_of(name, core.wishes.parts.at(name));
    }
    if (name == "gpu" || name == "target") {
      machine.push_back(options.front().label);
    } else if (includes(core.components, name)) {
      things.push_back(label_of(name, core.wishes.parts.at(name)));
    } else if (is_framework(name)) {
      things.push_back(name);
    }
  }
  append(things, machine);
  if (things.size() < 2) {
    return (things.empty() ? "the stack" : things.front()) + " cannot be had from these sources";
  }
  return things.front() + " cannot work with " + join({things.begin() + 1, things.end()}, " and ");
}

Position position_of(const Core& core, const Wishes& wishes, const Site& site) {
  Position position = site.stack.position;
  for (const auto& card : core.wishes.cards) {
    position = card.position.file ? card.position : position;
  }
  for (const auto& name : core.components) {
    for (const auto& limit : wishes.parts.at(name).limits) {
      position = limit.position.file ? limit.position : position;
    }
  }
  return position;
}

}  // namespace

Problem explain_refusal(const Wishes& wishes, const Site& site) {
  const Core core = core_of(wishes, site);
  Problem problem{clash_of(core, site), "", position_of(core, wishes, site),
                  outcome_of(core.wishes, site).rules};
  add_fixes(problem, core, wishes, site);
  return problem;
}

}  // namespace provision::stack
