#include "stack/candidates.hpp"

#include "stack/lister.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

Option target_option(const Site& site) {
  const Value& platform = platform_of(site);
  Option option{.component = "target", .label = system_name(site.facts), .row = &platform};
  option.judge_as(platform["glibc"].text);
  return option;
}

// If the catalog knows each range, a component lacks options because its ranges clash.
bool knows_each_range(const std::string& name, const Constraints& constraints, const Site& site) {
  Constraints one = constraints;
  one.parts.at(name).build.clear();
  const std::vector<Limit>& limits = constraints.parts.at(name).limits;
  return !limits.empty() && std::ranges::all_of(limits, [&](const Limit& limit) {
    one.parts.at(name).limits = {limit};
    return !options_of(name, one, site, {}).empty();
  });
}

}  // namespace

Options& Candidates::of(const std::string& name) {
  return parts.at(static_cast<size_t>(std::ranges::find(names, name) - names.begin()));
}

Candidates candidates_for(const Constraints& constraints, const Site& site) {
  Candidates candidates;
  const auto add = [&](const std::string& name, Options options) {
    candidates.names.push_back(name);
    candidates.parts.push_back(std::move(options));
  };
  for (const auto& card : constraints.cards) {
    add("gpu", card_options(card, constraints.windows_driver, site.catalog));
  }
  if (constraints.on_target) {
    add("target", {target_option(site)});
  }
  const Options none;
  for (const auto& name : constraints.names()) {
    if (!site.catalog.is_component(name)) {
      add(name,
          {{.component = name, .label = constraints.parts.at(name).label(name), .row = &no_row()}});
      continue;
    }
    Options options = options_of(name, constraints, site,
                                 includes(candidates.names, "cuda") ? candidates.of("cuda") : none);
    if (!options.empty() || !constraints.parts.at(name).provided ||
        knows_each_range(name, constraints, site)) {
      add(name, std::move(options));
    }
  }
  return candidates;
}

Outcome outcome_of(const Constraints& constraints, const Site& site) {
  return search(candidates_for(constraints, site).parts);
}

bool can_meet(const Constraints& constraints, const Site& site) {
  return is_solvable(candidates_for(constraints, site).parts);
}

Core core_of(const Constraints& constraints, const Site& site) {
  Core core{constraints};
  const auto can_drop = [&](const auto& drop) {
    Constraints less = core.constraints;
    drop(less);
    const bool still_clashes = !can_meet(less, site);
    if (still_clashes) {
      core.constraints = std::move(less);
    }
    return still_clashes;
  };
  can_drop([](Constraints& less) { less.on_target = false; });
  for (size_t card = constraints.cards.size(); card-- > 0;) {
    can_drop(
        [&](Constraints& less) { less.cards.erase(less.cards.begin() + std::ptrdiff_t(card)); });
  }
  Strings names = constraints.names();
  std::ranges::reverse(names);
  for (const auto& name : names) {
    const bool plays_no_part = can_drop([&](Constraints& less) {
      if (name != "cuda") {
        less.parts.erase(name);
        return;
      }
      // The toolkit ties the other parts together, so it loses only its version.
      Constraint& toolkit = less.parts.at(name);
      toolkit.allow_any_version();
      toolkit.disown();
    });
    const Constraint& constraint = constraints.parts.at(name);
    if (!plays_no_part && (constraint.is_stated() || constraint.is_fixed())) {
      core.bound.insert(core.bound.begin(), name);
    }
  }
  return core;
}

}  // namespace provision::stack
