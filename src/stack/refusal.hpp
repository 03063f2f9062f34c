#pragma once

#include "stack/wishes.hpp"

namespace provision::stack {

// For wishes that nothing meets: what clashes, by which rules, and the nearest stack that works.
Problem explain_refusal(const Wishes& wishes, const Site& site);

}  // namespace provision::stack
