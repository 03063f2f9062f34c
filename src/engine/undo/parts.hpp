#pragma once

#include "engine/undo/reversal.hpp"

// The inverses and repairs of all subjects share these functions.
namespace provision {

// A path, with the blocks in it that were changed.
struct ChangedPath {
  Path place;
  std::optional<Effect> whole;
  Effects blocks;
};

std::unique_ptr<Goal> paths_reversal(std::vector<ChangedPath> paths, const Origin& origin,
                                     Manner manner);
std::unique_ptr<Goal> variables_reversal(const Effects& effects);

// Returns false if the thing is known to be as it was before, apart from its attributes.
bool may_differ(const Effect& effect);
const User& actor_of(const Origin& origin, const Machine& machine);
// Makes the step destructive, as it overwrites a change that was not provision's.
void note_later_change(Step& step, const std::string& what);
// Returns the backup that a digest names, if it is there and undamaged.
std::optional<Backup> backup_of(const std::string& digest, const StateFolder& state);
// Returns that backup's text. If there is none, it lists `what` as unrecoverable.
std::optional<std::string> former_text(const std::string& digest, const std::string& what,
                                       Context& context);
// Returns the state of a block or a variable that has this text.
std::string state_of(const std::optional<std::string>& text);

// Plans the removal of something that only a killed step can have left, and so needs no backup.
void discard(const Path& path, const std::string& why, Step& step, Context& context);

}  // namespace provision
