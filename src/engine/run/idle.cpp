#include "engine/run/idle.hpp"

#include <fmt/core.h>

namespace provision {

std::string describe(const host::GpuProcess& process) {
  return fmt::format("process {} ({}) of {}", process.pid, process.program, process.user);
}

void require_idle_gpus(const Services& services, std::chrono::seconds patience) {
  constexpr std::chrono::milliseconds k_pause(500);
  const Machine& machine = services.machine;
  const auto end = std::chrono::steady_clock::now() + patience;
  for (Strings reported;; host::pause_for(k_pause)) {
    if (host::interrupted()) {
      throw Interrupted("interrupted");
    }
    Strings busy;
    for (const auto& process : host::gpu_processes(machine.files(machine.self), machine.accounts)) {
      busy.push_back(describe(process));
    }
    if (busy.empty()) {
      return;
    }
    if (std::chrono::steady_clock::now() >= end) {
      throw Error(
          Problem{"the GPUs are in use, and a driver change or a reboot would end that work",
                  "stop it, wait for it with --wait-idle SECONDS, or add --allow-busy",
                  {},
                  busy});
    }
    if (busy != reported) {
      services.events(Notice{"waiting for the GPUs to be left by " + join(busy, ", ")});
      reported = busy;
    }
  }
}

}  // namespace provision
