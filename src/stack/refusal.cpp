#include "stack/refusal.hpp"

#include <fmt/core.h>

#include "stack/candidates.hpp"
#include "stack/fixes.hpp"
#include "stack/releases.hpp"
#include "stack/series.hpp"

namespace provision::stack {
namespace {

constexpr std::string_view k_no_fix =
    "no change of versions mends that; change a `from`, the cards or the target";
constexpr std::string_view k_no_source = " cannot be had from these sources";
constexpr const char* k_nearest = "the nearest stack that works: ";

const char* name_of(Owner owner) {
  switch (owner) {
    case Owner::host:
      return "host";
    case Owner::runfile:
      return "runfile";
    case Owner::stack:
      return "stack";
    default:
      return "system";
  }
}

std::string label_of(const std::string& name, const Wish& wish) {
  if (wish.is_fixed()) {
    Strings versions;
    for (const auto& installed : wish.installed) {
      versions.push_back(installed.version);
    }
    return fmt::format("the {}'s {} {}", name_of(wish.owner), name, join(versions, " or "));
  }
  return wish.label(name);
}

std::string stack_text(const Options& stack) {
  Strings labels;
  for (const auto& option : stack) {
    if (!option.version.empty() && is_component(option.component)) {
      labels.push_back(option.label);
    }
  }
  return join(labels, ", ");
}

// Of the many releases that a range admits, the rules speak of the one that the fix takes.
Strings rules_of(Wishes clashing, const Fix& fix, const Site& site) {
  for (const auto& option : fix.stack) {
    const bool stays =
        is_framework(option.component) || (option.component == "cuda" && fix.changes.empty());
    const auto wish = clashing.parts.find(option.component);
    if (stays && wish != clashing.parts.end() && !wish->second.is_fixed() &&
        !wish->second.is_left_to_pip() && wish->second.admits(option.version)) {
      wish->second.limits.push_back(range_limit(option.version, {}));
    }
  }
  return outcome_of(clashing, site).rules;
}

// Where no version suits a card, the stack that comes nearest to it has the rules worth telling.
std::optional<Fix> for_nearest_card(const Wishes& clashing, const Site& site) {
  if (clashing.cards.size() != 1) {
    return std::nullopt;
  }
  Releases known = releases_in(site.catalog.rows("architectures"));
  const Version card = dotted(clashing.cards.front().capability);
  // The newer ones upwards, then the older ones downwards.
  std::reverse(known.begin(), std::ranges::find_if(known, [&](const Release& each) {
                 return dotted(each.version) <= card;
               }));
  Wishes other = clashing;
  for (const auto& architecture : known) {
    other.cards = {{architecture.version, architecture.version}};
    if (const auto stack = outcome_of(other, site).chosen) {
      return Fix{.stack = *stack};
    }
  }
  return std::nullopt;
}

// The stack that the recipe would give if this key had no `from`.
std::optional<Options> without_source(const std::string& key, Request request, const Site& site) {
  Value words = request.stack[key];
  words.erase("from");
  request.stack.set(key, words);
  const Site open{request.stack, site.folder, site.facts, site.catalog};
  std::optional<Options> stack;
  Problems().attempt({}, [&] { stack = outcome_of(wishes_of(request, open), open).chosen; });
  return stack;
}

void add_rules_and_fixes(Problem& problem, const Core& core, const Wishes& wishes,
                         const Site& site) {
  std::vector<Fix> fixes = recipe_fixes(core, wishes, site);
  Strings ways;
  for (const auto& fix : fixes) {
    ways.push_back(join(fix.changes, " with "));
  }
  problem.hint = ways.empty() ? "" : "change to " + join(ways, ", or to ");
  if (const auto fix = machine_fix(wishes, fixes.empty(), site)) {
    problem.hint += (ways.empty() ? "" : "; or ") + fix->remedy +
                    (fix->changes.empty() ? "" : ", and change to " + join(fix->changes, " with "));
    fixes.push_back(*fix);
  }
  if (!fixes.empty()) {
    problem.details = rules_of(core.wishes, fixes.front(), site);
    problem.details.push_back(k_nearest + stack_text(fixes.front().stack));
    return;
  }
  problem.hint = k_no_fix;
  const auto nearest = for_nearest_card(core.wishes, site);
  problem.details = rules_of(core.wishes, nearest.value_or(Fix{}), site);
  if (nearest) {
    problem.details.push_back(fmt::format("the nearest stack is for {}: {}",
                                          nearest->stack.front().label,
                                          stack_text(nearest->stack)));
  }
}

// For a component that has no option at all.
std::string absence_of(const std::string& component, const Wish& wish) {
  if (wish.is_fixed()) {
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
    } else if (includes(core.bound, name)) {
      things.push_back(label_of(name, core.wishes.parts.at(name)));
    } else if (is_framework(name) || name == "tensorrt") {
      things.push_back(name);
    }
  }
  if (core.wishes.on_target && things.size() + machine.size() == 2 && !things.empty()) {
    return things.front() + " is not available for " + machine.back();
  }
  if (core.wishes.on_target && things.empty() && machine.size() == 2) {
    return fmt::format("no {} that is listed for {} suits {}",
                       core.wishes.has("driver") ? "driver" : "cuda", machine.back(),
                       machine.front());
  }
  append(things, machine);
  if (things.size() < 2) {
    return (things.empty() ? "the stack" : things.front()) + std::string(k_no_source);
  }
  return things.front() + " cannot work with " + join({things.begin() + 1, things.end()}, " and ");
}

Position position_of(const Core& core, const Site& site) {
  Position position = site.stack.position;
  for (const auto& card : core.wishes.cards) {
    position = card.position.file ? card.position : position;
  }
  for (const auto& name : core.bound) {
    for (const auto& limit : core.wishes.parts.at(name).limits) {
      position = limit.position.file ? limit.position : position;
    }
  }
  return position;
}

}  // namespace

Problem explain_refusal(const Wishes& wishes, const Site& site) {
  const Core core = core_of(wishes, site);
  Problem problem{clash_of(core, site), "", position_of(core, site)};
  add_rules_and_fixes(problem, core, wishes, site);
  return problem;
}

void offer_other_source(Problem& refusal, const Request& request, const Wishes& wishes,
                        const Site& site) {
  for (const auto& key : component_names()) {
    const Value* from = key == "driver" ? nullptr : request.stack[key].find("from");
    const auto stack = from == nullptr ? std::nullopt : without_source(key, request, site);
    if (!stack) {
      continue;
    }
    if (refusal.message.ends_with(k_no_source) && !refusal.message.starts_with(key)) {
      refusal.message = replace_all(refusal.message, k_no_source,
                                    fmt::format(" cannot work with {} from {}", key, from->text));
    }
    refusal.hint = fmt::format("leave out the `from` of {}{}", key,
                               refusal.hint == k_no_fix ? "" : "; or " + refusal.hint);
    refusal.details = rules_of(core_of(wishes, site).wishes, {.stack = *stack}, site);
    refusal.details.push_back(fmt::format("{}{}, with {} from {}", k_nearest, stack_text(*stack),
                                          key, find_option(*stack, key)->from));
    return;
  }
}

}  // namespace provision::stack
