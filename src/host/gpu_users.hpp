#pragma once

#include <vector>

#include "host/accounts.hpp"

namespace provision::host {

struct GpuProcess {
  uint64_t pid = 0;
  std::string user;
  std::string program;  // The arguments are left out, since they may hold secrets.
};

// Returns the processes that have /dev/nvidia* open, apart from daemons and monitors, by rising id.
// Only root sees those of other users.
std::vector<GpuProcess> gpu_processes(const FileView& files, const Accounts& accounts);

}  // namespace provision::host
