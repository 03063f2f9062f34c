#pragma once

#include "engine/kind.hpp"
#include "kinds/environment/scripts.hpp"

namespace provision {

// Keeps an `environment` resource's variables in the registry.
std::unique_ptr<Goal> registry_goal(Hive hive, const VariableChanges& changes,
                                    const Resource& resource, Setting& setting);

// "user Path"
std::string effect_name(const EditVariable& edit);
// Those that it adds or removes.
Strings edited_folders(const EditVariable& edit);

// `edit` with its `before` and `after`, from the projection or else from the registry as it is.
// Throws an Error if the value would grow past Windows's limit.
EditVariable worked_out(EditVariable edit, const Machine& machine, Projection& projection);

}  // namespace provision
