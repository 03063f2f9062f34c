#pragma once

#include "engine/ledger/tidying.hpp"

namespace provision {

// Takes out of `cached` what an environment's files are symbolic links into. With conda's setting
// always_softlink, earlier releases made such environments. Returns those.
std::vector<Path> spare_linked_caches(std::vector<Stored>& cached, const Ledger& ledger,
                                      const Machine& machine);

}  // namespace provision
