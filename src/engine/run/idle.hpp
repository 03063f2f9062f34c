#pragma once

#include "engine/context.hpp"
#include "host/gpu_users.hpp"

namespace provision {

std::string describe(const host::GpuProcess& process);
// Waits up to `patience` for the GPUs to be idle. Throws an Error that lists who is still on them.
void require_idle_gpus(const Services& services, std::chrono::seconds patience);

}  // namespace provision
