#pragma once

#include "engine/kind.hpp"

// A sweep removes the folders or links that a glob matches.
namespace provision {

recipe::Shape keep_key();
// An absent resource with a glob in its `path` is a sweep. Throws an Error for a stray `keep`.
bool is_sweep(const Resource& resource);
// `type` is FileType::directory or FileType::link. Matches of another type stay.
Goals sweep_goals(const Path& pattern, FileType type, const Resource& resource,
                  const Setting& setting);

}  // namespace provision
