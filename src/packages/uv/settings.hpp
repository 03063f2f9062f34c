#pragma once

#include "packages/pip/settings.hpp"

namespace provision {

// Adds what uv's own variables and files say to pip's settings.
IndexSettings with_uv_settings(IndexSettings settings, const host::FileView& files,
                               const User& user);

// Throws an Error if a step would pass over an index that only uv's settings name, since its
// private names could then come from a public one. A step's own `index` settles that.
void require_one_set_of_indexes(const PipTransaction& transaction, const IndexSettings& settings);

}  // namespace provision
