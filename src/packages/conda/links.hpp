#pragma once

#include "engine/ledger/tidying.hpp"

namespace provision {

// Takes out of `cached` the folders that an environment's files are symbolic links into, and
// returns them. Earlier releases made such environments under conda's setting always_softlink.
std::vector<Path> spare_linked_caches(std::vector<Stored>& cached, const Ledger& ledger,
                                      const Machine& machine);

}  // namespace provision
