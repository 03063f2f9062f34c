#pragma once

#include "engine/kind.hpp"

// Removal of the folders or links that a glob matches.
namespace provision {

recipe::Shape keep_key();
// True for an absent resource with a glob in its `path`. Throws an Error for a stray `keep`.
bool is_sweep(const Resource& resource);
// `type` is FileType::directory or FileType::link. Matches of another type stay.
Goals sweep_goals(const Path& pattern, FileType type, const Resource& resource,
                  const Setting& setting);

}  // namespace provision
