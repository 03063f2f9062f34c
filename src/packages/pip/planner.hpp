#pragma once

#include "engine/context.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// This is what the pip goals of a recipe share.
struct PipResources {
  std::vector<std::pair<std::string, PipTransaction>> transactions;  // Each has its resource's id.
  std::map<std::pair<Path, std::string>, Path> trial_pythons;  // The key is a Python and a series.
};

// Compares an environment with what one pip step asks of it, and plans the difference.
void plan_pip_step(const PipTransaction& transaction, PipResources& resources, Step& step,
                   Context& context);

}  // namespace provision
