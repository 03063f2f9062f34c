#pragma once

#include "util/path.hpp"

namespace provision::host {

// Whether a device cgroup, of either version, or the node's mode keeps this process from it. The
// device is not opened, so a broken one is not denied.
bool is_device_denied(const Path& node);
// Opens the device and closes it again, or throws an Error. A broken card may make this hang.
void try_device(const Path& node);

}  // namespace provision::host
