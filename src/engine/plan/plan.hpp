#pragma once

#include "engine/goal.hpp"
#include "engine/plan/driver_change.hpp"
#include "host/gpu_users.hpp"

namespace provision {

struct Totals {
  size_t changes = 0;
  uint64_t download_bytes = 0;
  uint64_t disk_bytes = 0;
  bool sizes_known = true;
};

struct Plan {
  std::vector<Step> steps;  // Each goal has one, even if it has nothing to do.
  Strings warnings;
  Strings advisories;           // These name releases that lack security fixes.
  std::vector<Strings> checks;  // These are the recipe's own commands, which run last.
  Named named;
  std::vector<Step> leftovers;  // --prune would add these steps.
  // It is set if a step disturbs the GPUs of a running machine.
  std::optional<std::vector<host::GpuProcess>> gpu_processes;
  std::optional<DriverChange> driver_change;
  Strings unrecoverable;  // Undo cannot restore these. With any, the run cannot succeed.

  [[nodiscard]] Totals totals() const;
};

// Returns the goals that depend on what all the others name, and so come after them.
using LastGoals = std::function<const Goals&(const Named& named)>;

// Plans each of the ordered goals against the machine as the earlier ones will leave it. The dry
// run, the run and the check all come from here. Reports all problems in one Error.
Plan make_plan(const Goals& goals, const Services& services, Depth depth,
               const LastGoals& last = {}, Obstacles obstacles = Obstacles::refused);

// Returns what one goal finds on the machine as it is now.
Step look_at(const Goal& goal, const Services& services);

}  // namespace provision
