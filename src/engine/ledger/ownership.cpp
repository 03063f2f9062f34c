#include "engine/ledger/ownership.hpp"

#include <fmt/core.h>

#include "engine/projected_view.hpp"
#include "engine/subject.hpp"
#include "engine/undo/parts.hpp"

namespace provision {
namespace {

// The system's packages are the ones that lie in no environment.
bool is_system_package(const Effect& effect) {
  return is_package(effect) && effect.place == Path();
}

bool is_environments_package(const Effect& effect) {
  return is_package(effect) && !is_system_package(effect);
}

// Packages that one manager keeps in one place give the same answer.
std::string family_of(const Effect& effect) {
  return Effect::key_of(effect.subject, effect.place, "");
}

bool is_only_of(const Holding& holding, const Strings& recipes) {
  return std::ranges::all_of(holding.owners, [&](const Owner& owner) {
    return owner.until != 0 || includes(recipes, owner.recipe);
  });
}

std::string without_old_lines(std::string_view diff) {
  Strings lines = split(diff, '\n');
  // The first line is the heading with the file's name.
  for (size_t i = 1; i < lines.size(); ++i) {
    if (lines[i].starts_with(' ') || lines[i].starts_with('-')) {
      lines[i].replace(1, std::string::npos, "***");
    }
  }
  return join(lines, "\n");
}

}  // namespace

WantedThings::WantedThings(Named named, Strings standing, const Ledger& ledger,
                           const Services& services)
    : m_named(std::move(named)), m_standing(std::move(standing)), m_services(services) {
  for (const auto& holding : ledger.holdings) {
    const Effect& effect = holding.effect;
    if (holding.is_in_force() && includes(m_standing, effect.component)) {
      if (is_system_package(effect)) {
        m_named.packages.push_back(effect.name);
      }
      m_named.paths.insert(effect.place);
    }
  }
  for (const auto& path : m_named.paths) {
    for (Path above = path; !above.is_root() && m_folders.insert(above.parent()).second;) {
      above = above.parent();
    }
  }
}

bool WantedThings::asks_for(const Effect& effect) const {
  return m_named.keys.contains(effect.key());
}

bool WantedThings::has_place(const Path& place) const {
  return m_named.paths.contains(place) || m_folders.contains(place);
}

bool WantedThings::needs_package(const std::string& name, DependencyReader read) const {
  if (!m_packages) {
    m_packages =
        m_named.packages.empty() ? std::set<std::string>{} : read(m_named.packages, m_services);
  }
  return m_packages->contains(name);
}

bool WantedThings::names(const Effect& effect) const {
  return includes(m_standing, effect.component) || effect.subject->is_wanted(effect, *this);
}

bool WantedThings::may_name(const Effect& effect) const {
  return names(effect) || std::ranges::any_of(m_named.folders, [&](const Path& folder) {
           return effect.subject == subjects::k_path && effect.place.is_within(folder);
         });
}

Reversal leftovers_of(const Ledger& ledger, const Strings& recipes,
                      const WantedThings& wanted_things) {
  Reversal reversal{.manner = Manner::remove, .wanted_packages = wanted_things.packages()};
  std::set<std::string> thinned;
  std::set<std::string> named;
  for (const auto& holding : ledger.holdings) {
    const Effect& effect = holding.effect;
    if (!holding.is_in_force()) {
      continue;
    }
    const bool stays = !is_only_of(holding, recipes) || wanted_things.may_name(effect);
    if (is_package(effect) && (stays || effect.asked_for)) {
      (stays ? named : thinned).insert(family_of(effect));
    }
    if (!stays) {
      reversal.effects.push_back(effect);
    } else if (is_system_package(effect) && effect.asked_for) {
      reversal.wanted_packages.push_back(effect.name);
    }
  }
  // Dependencies are looked at only when something that may have needed them goes.
  const bool wants_packages = !wanted_things.packages().empty();
  std::erase_if(reversal.effects, [&](const Effect& effect) {
    const bool is_in_use =
        named.contains(family_of(effect)) ||
        (is_system_package(effect)
             ? wants_packages
             : wanted_things.names({.subject = subjects::k_path, .place = effect.place}));
    return is_package(effect) && is_in_use && !thinned.contains(family_of(effect));
  });
  reversal.effects = with_secrets_marked(reversal.effects, ledger);
  return reversal;
}

Effects with_secrets_marked(Effects effects, const Ledger& ledger) {
  std::set<Path> places;
  for (const auto& holding : ledger.holdings) {
    if (holding.effect.secret) {
      places.insert(holding.effect.place);
    }
  }
  for (auto& effect : effects) {
    effect.secret = effect.secret || places.contains(effect.place);
  }
  return effects;
}

void hide_former_secrets(std::vector<Step>& steps, const Ledger& ledger) {
  std::set<Path> places;
  for (const auto& holding : ledger.holdings) {
    if (holding.effect.secret && may_differ(holding.effect)) {
      places.insert(holding.effect.place);
    }
  }
  for (auto& step : steps) {
    for (auto& diff : step.diffs) {
      diff.text = places.contains(diff.path) ? without_old_lines(diff.text) : diff.text;
    }
  }
}

Strings sharers_of(const Ledger& ledger, const std::string& recipe,
                   const std::optional<Effects>& among) {
  std::set<std::string> keys;
  for (const auto& effect : among.value_or(Effects{})) {
    keys.insert(effect.key());
  }
  std::set<std::string> names;
  for (const auto& holding : ledger.holdings) {
    const Effect& effect = holding.effect;
    const Strings owners = holding.recipes();
    // Any two recipes may share a folder, which stays for as long as it holds something.
    if (holding.is_in_force() && effect.after != k_folder_digest &&
        (among ? keys.contains(effect.key()) : includes(owners, recipe))) {
      names.insert(owners.begin(), owners.end());
    }
  }
  names.erase(recipe);
  return {names.begin(), names.end()};
}

Strings recipes_in(const Ledger& ledger) {
  std::set<std::string> names;
  for (const auto& holding : ledger.holdings) {
    for (const auto& recipe : holding.is_in_force() ? holding.recipes() : Strings{}) {
      names.insert(recipe);
    }
  }
  return {names.begin(), names.end()};
}

bool share(Ledger& ledger, const std::string& recipe, const WantedThings& wanted_things,
           RunNumber run) {
  bool changed = false;
  for (auto& holding : ledger.holdings) {
    Effect& effect = holding.effect;
    if (!holding.is_in_force()) {
      continue;
    }
    const Strings owners = holding.recipes();
    if (!includes(owners, recipe) && wanted_things.names(effect)) {
      holding.add_owner(recipe, run);
      changed = true;
    } else if (includes(owners, recipe) && owners.size() > 1 && !wanted_things.may_name(effect)) {
      holding.drop_owner(recipe, run);
      changed = true;
    }
    if (is_package(effect) && !effect.asked_for && wanted_things.asks_for(effect)) {
      effect.asked_for = changed = true;
    }
  }
  return changed;
}

void give_up_leftovers(Ledger& ledger, const std::string& recipe, const WantedThings& wanted_things,
                       RunNumber run) {
  for (auto& holding : ledger.holdings) {
    if (!is_package(holding.effect) && !wanted_things.may_name(holding.effect)) {
      holding.drop_owner(recipe, run);
    }
  }
}

void give_up_all(Ledger& ledger, const std::string& recipe, RunNumber run) {
  // Packages that had to stay in an environment pass to the recipes that still use it.
  std::map<Path, std::set<std::string>> heirs;
  for (const auto& holding : ledger.holdings) {
    const Effect& effect = holding.effect;
    if (holding.is_in_force() && (is_environments_package(effect) || is_environment(effect))) {
      const Strings owners = holding.recipes();
      heirs[effect.place].insert(owners.begin(), owners.end());
    }
  }
  for (auto& holding : ledger.holdings) {
    if (is_environments_package(holding.effect) && holding.is_in_force() &&
        holding.recipes() == Strings{recipe}) {
      for (const auto& heir : heirs[holding.effect.place]) {
        holding.add_owner(heir, run);
      }
    }
    holding.drop_owner(recipe, run);
  }
}

namespace {

// This maps an effect's key to the state that the steps will leave.
using WantedStates = std::map<std::string, std::string>;

// The ledger has a block's content as it is read back from a file.
std::string written_state(Block block) {
  block.place = Block::Place::end;
  BlockFile file("");
  file.set(block);
  return state_of(BlockFile(file.text()).find(block).value_or(Block{}).content);
}

void add_wanted_states(WantedStates& states, const Operation& operation) {
  const auto of_path = [&](const Path& path) -> std::string& {
    return states[Effect::key_of(subjects::k_path, path, "")];
  };
  if (const auto* link = std::get_if<MakeLink>(&operation)) {
    of_path(link->path) = std::string(k_link_digest) + link->target;
  } else if (const auto* removal = std::get_if<RemovePath>(&operation)) {
    of_path(removal->path) = k_missing_digest;
  }
  const auto* write = std::get_if<WriteFile>(&operation);
  if (write == nullptr) {
    return;
  }
  if (const auto* text = std::get_if<std::string>(&write->content)) {
    of_path(write->path) = state_of(*text);
  } else if (const auto* download = std::get_if<Download>(&write->content)) {
    of_path(write->path) = digest_of(download->sha256);
  } else if (const auto* edits = std::get_if<BlockEdits>(&write->content)) {
    for (const auto& block : edits->blocks) {
      states[Effect::key_of(subjects::k_block, write->path, block.name)] = written_state(block);
    }
  }
}

}  // namespace

Strings conflicts_with_other_recipes(const std::vector<Step>& steps, const Ledger& ledger,
                                     const std::string& recipe, const Strings& replaced) {
  const auto is_other = [&](const std::string& name) {
    return name != recipe && !includes(replaced, name);
  };
  WantedStates states;
  for (const auto& step : steps) {
    for (const auto& operation : step.operations) {
      if (!step.takes_back) {
        add_wanted_states(states, operation);
      }
    }
  }
  Strings warnings;
  for (const auto& holding : ledger.holdings) {
    const Effect& effect = holding.effect;
    const auto wanted = states.find(effect.key());
    if (wanted == states.end() || wanted->second == effect.after || !holding.is_in_force()) {
      continue;
    }
    const std::string block = effect.name.empty() ? "" : "block '" + effect.name + "' of ";
    for (const auto& owner : holding.recipes()) {
      if (is_other(owner)) {
        add_once(warnings, fmt::format("the recipe {} also owns {}{}; unless both want the same "
                                       "there, each will undo the other's change",
                                       owner, block, effect.place.str()));
      }
    }
  }
  return warnings;
}

}  // namespace provision
