#pragma once

#include "resources/goal.hpp"

namespace provision::plan {

// One goal for each step, in the order to take them, each with what it waits for. Order comes
// from what goals need, then from `after`, then from the order given. Throws an Error for clashing
// claims, an unknown id, or a circle.
resources::Goals order(resources::Goals goals);

}  // namespace provision::plan
