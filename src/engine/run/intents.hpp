#pragma once

#include "engine/run/job.hpp"
#include "engine/undo/parts.hpp"

// Works out the effects of what a step is about to do, keeps the backups, and tells the journal.
namespace provision {

// A repair records nothing, since it only completes or discards what another step recorded.
void record_intent(Effects effects, const Job& job);
// This keeps each effect's own component, for a step that serves several components.
void record_intent_as_given(const Effects& effects, const Job& job);
// Backs up the path, and returns the effect on it. `after` is the digest that the path will have,
// and `permissions` what it will be given.
Effect effect_on(const Path& path, const std::string& after, const Job& job,
                 const Permissions& permissions = {});
// Once the changes are made, records the permissions of those that did not get the expected ones,
// as happens under a default ACL or on a file system without modes.
void confirm_permissions(const Effects& effects, const Job& job);
// Returns the effect on the file.
Effect record_write(const Path& path, const WriteFile& write, const std::string& after,
                    const std::optional<std::string>& text, const Job& job);
void record_removal(const Path& path, const Job& job);
void record_edit(const EditVariable& edit, const Job& job);
// Records a folder that gets a write which needs no undo, so that a repair cleans up there.
void record_workplace(const Path& folder, const Job& job);

}  // namespace provision
