#include "engine/run/run_lock.hpp"

#include <fmt/core.h>

namespace provision {

RunLock::RunLock(const StateFolder& state)
    : m_files(writable_disk(state.machine())), m_file(state.lock_file()) {
  if (m_files.inspect(m_file).exists()) {
    require();
  }
}

void RunLock::require() {
  if (m_lock) {
    return;
  }
  m_files.make_folders(m_file.parent(), {k_private_folder_mode});
  m_lock = m_files.try_lock(m_file);
  if (!m_lock) {
    throw Error("another run holds the lock: " +
                    describe(m_files.lock_holder(m_file).value_or(host::LockHolder{})),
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
