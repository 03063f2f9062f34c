#pragma once

#include "engine/context.hpp"

namespace provision {

// Plans the removal of the files that a repository's `replaces` names, each by its path or by a
// glob in the last part. The repository's `own` files stay, and a glob leaves all of provision's.
void plan_replaced(const Strings& patterns, const std::vector<Path>& own, Step& step,
                   Context& context);

void check_replaced(const std::string& pattern);

}  // namespace provision
