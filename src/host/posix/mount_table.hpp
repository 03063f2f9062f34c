#pragma once

#include <map>

#include "util/path.hpp"

namespace provision::host {

// This process's mount points, each with those of MS_NOSUID, MS_NODEV and MS_NOEXEC that it has.
// A remount drops them unless it repeats them.
using MountTable = std::map<Path, unsigned long>;

MountTable read_mount_table();
MountTable parse_mount_table(std::string_view mountinfo);
// Returns those flags for the mount that holds `path`, which must have no links.
unsigned long restrictions_at(const MountTable& mounts, Path path);

}  // namespace provision::host
