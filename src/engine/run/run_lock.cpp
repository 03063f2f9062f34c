#include "engine/run/run_lock.hpp"

#include <fmt/core.h>

namespace provision {

RunLock::RunLock(const StateFolder& state) : m_file(state.lock_file()) {
  if (host::Files().inspect(m_file).exists()) {
    require();
  }
}

void RunLock::require() {
  if (m_lock) {
    return;
  }
  const host::Files files;
  files.make_folders(m_file.parent(), {k_private_folder_mode});
  m_lock = files.try_lock(m_file);
  if (!m_lock) {
    throw Error("another run holds the lock: " +
                    describe(files.lock_holder(m_file).value_or(host::LockHolder{})),
                "run this again when it has finished");
  }
}

std::string describe(const host::LockHolder& holder) {
  if (holder.pid <= 0) {
    return "a process that is not visible from here";
  }
  return fmt::format("process {}{}", holder.pid,
                     holder.program.empty() ? "" : " (" + holder.program + ")");
}

}  // namespace provision
