#pragma once

#include "engine/kind.hpp"
#include "kinds/environment/scripts.hpp"

namespace provision {

// The goal keeps an `environment` resource's variables in the registry.
std::unique_ptr<Goal> registry_goal(Hive hive, const VariableChanges& changes,
                                    const Resource& resource, Setting& setting);

}  // namespace provision
