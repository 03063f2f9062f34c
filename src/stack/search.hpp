#pragma once

#include "stack/option.hpp"

// The search picks one option for each part so that no required need is unmet. It knows nothing of
// GPUs.
namespace provision::stack {

// Each part lists its options, the best first.
using Parts = std::vector<Options>;

struct Outcome {
  std::optional<Options> chosen;
  Strings rules;  // If there is no choice, these rules prevent it.
};

// Earlier parts have the first say. Each takes its best source, then the option that leaves the
// least advice and the fewest preferences unmet, then the first.
Outcome search(const Parts& parts);

// This is quicker than search(), since any choice will do.
bool is_solvable(const Parts& parts);

}  // namespace provision::stack
