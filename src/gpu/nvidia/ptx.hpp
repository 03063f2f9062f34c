#pragma once

#include "util/text.hpp"

namespace provision::verify {

// The compiled-in PTX, then the same code under other headers, to try if a driver refuses it.
// `capability` is the card's: 86 for 8.6.
Strings ptx_candidates(int capability);

}  // namespace provision::verify
