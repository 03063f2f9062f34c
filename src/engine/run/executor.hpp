#pragma once

#include "engine/context.hpp"
#include "engine/plan/plan.hpp"
#include "engine/run/job.hpp"
#include "host/gpu_users.hpp"

namespace provision {

enum class StepStatus { unchanged, done, failed, not_run };

std::string_view name_of(StepStatus status);

struct Report {
  std::vector<StepStatus> statuses;  // Each step of the plan has one.
  std::vector<Problem> failure;
  bool changed = false;        // Something may have been changed.
  Strings reboot_because;      // It is not empty if the run has stopped for a reboot.
  bool is_incomplete = false;  // Its only failure is what the plan could not restore.
  bool reboot_shown = false;   // The plan foresaw that reboot.
};

struct RunSettings {
  std::chrono::seconds lock_timeout;
  uint64_t jobs = 1;  // With 1, steps run in the plan's order.
};

// Takes the plan's steps, and starts none after a failure or a reboot. `goals` are those that the
// plan was made from: a step has failed unless its goal is met afterwards.
Report execute(const Plan& plan, const Goals& goals, const Services& services, Journal& journal,
               Spools spools, const RunSettings& settings);

std::string describe(const host::GpuProcess& process);
// Waits up to `patience` for the GPUs to be idle. Throws an Error that lists who is still on them.
void require_idle_gpus(const Services& services, std::chrono::seconds patience);

}  // namespace provision
