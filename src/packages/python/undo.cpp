#include "packages/python/undo.hpp"

#include <fmt/core.h>

#include "util/version.hpp"

namespace provision {

std::string state_in(const Inventory& inventory, const std::string& name) {
  const auto found = inventory.find(name);
  return found == inventory.end() ? "" : found->second;
}

PackageChange change_between(const Effect& effect, const std::string& from, const std::string& to) {
  const auto version_in = [](const std::string& state) { return state.substr(0, state.find(' ')); };
  PackageChange change{effect.name, version_in(from), version_in(to),
                       std::string(trim(to.substr(version_in(to).size())))};
  change.lowers =
      is_downgrade(effect.subject != subjects::k_pip_package ? Scheme::conda : Scheme::pep440,
                   change.from, change.to);
  return change;
}

void add_forced(Step& step, ChangePackages change, const Path& folder, Context& context) {
  std::ranges::sort(change.shown.changes, {}, &PackageChange::name);
  const bool sizes_known =
      step.sizes_known && std::ranges::all_of(change.shown.changes, &PackageChange::removes);
  context.require_access(step, folder);
  if (step.packages().empty()) {
    step.open_because = context.projection.doubt_at(folder);
  }
  add_packages(step, std::move(change));
  step.sizes_known = sizes_known;
  context.projection.unknown.push_back({folder, cause_of(step)});
}

Strings PackagesReversal::describe(const WayBack& way, const Inventory& now, Step& step,
                                   Context& context) const {
  Strings replaced;
  for (const auto& change : way.solution.changes) {
    const Effect& effect = effect_on(change.name);
    const std::string state = state_in(now, effect.name);
    step.found(effect.before.empty() ? Action::remove : Action::change,
               fmt::format("{} is {}{}", effect.name, state.empty() ? "not installed" : state,
                           effect.before.empty() ? "" : ", and was " + effect.before));
    if (!state.empty() && !effect.accounts_for(state)) {
      note_later_change(step, effect.name);
      replaced.push_back(effect.name);
    }
  }
  for (const auto& [name, dependant] : m_manner == Manner::undo ? way.kept : WayBack{}.kept) {
    add_once(context.warnings,
             fmt::format("{} stays as it is, since {} needs that", name, dependant));
  }
  return replaced;
}

}  // namespace provision
