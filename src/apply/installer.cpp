#include "apply/installer.hpp"

#include <fmt/core.h>

#include "resources/system/reboot.hpp"

namespace provision::apply {

void run_installer(const Installer& installer, const Command& command, const Job& job) {
  constexpr Mode k_runnable{0700};
  const User& user = job.step.user;
  job.bench.put_copy(user, installer.name, job.downloader.cache().place_of(installer.file.sha256));
  const auto scratch = host::Files(job.bench.on_this_machine(job.bench.scratch(user))).as(user);
  scratch.set_permissions(Path() / installer.name, {k_runnable});
  const CommandResult result = job.run(job.bench.as_tool(command, user));
  scratch.remove(Path() / installer.name);  // It may be gigabytes.

  const bool asks = includes(installer.reboot_codes, result.exit_code);
  if (result.timed_out || !(asks || includes(installer.success_codes, result.exit_code))) {
    throw resources::failure_of(installer.name, result);
  }
  if (asks && resources::can_reboot(job.machine.facts)) {
    job.journal.owe_reboot(job.machine.facts.boot_id, resources::owed_for(job.step));
  }
}

}  // namespace provision::apply
