#pragma once

#include "util/text.hpp"

namespace provision::verify {

// Returns the compiled-in PTX, and then the same code under other headers, to try if a driver
// refuses it. `capability` is 86 for a card with 8.6.
Strings ptx_candidates(int capability);

}  // namespace provision::verify
