#pragma once

#include "engine/kind.hpp"

namespace provision {

// Returns the micromamba to install where there is no conda. Throws an Error if none suits.
Bootstrap micromamba_for(const Setting& setting);

}  // namespace provision
