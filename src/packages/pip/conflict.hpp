#pragma once

#include "util/text.hpp"

// This is pip's account of why it found no solution.
namespace provision {

// Returns its lines, such as "vllm 0.36.0 depends on torch==2.14.0". It is empty if it tells of no
// conflict.
Strings causes_of_conflict(std::string_view output);

// Returns whether no version at all could meet them. pip also tells of a conflict when the bounds
// agree, and the version that they leave is not on the index.
bool is_contradiction(const Strings& causes);

}  // namespace provision
