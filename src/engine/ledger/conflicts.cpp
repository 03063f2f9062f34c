#include "engine/ledger/conflicts.hpp"

#include <fmt/core.h>

#include "engine/projected_view.hpp"
#include "engine/undo/parts.hpp"

namespace provision {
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
