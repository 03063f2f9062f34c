#pragma once

#include "engine/state_folder.hpp"

namespace provision {

// This lock allows one run at a time for a root.
class RunLock {
 public:
  // Takes the lock if an earlier run has made it. So a run that changes nothing writes nothing.
  explicit RunLock(const StateFolder& state);
  // Makes and takes the lock. This and the constructor throw an Error that says who holds it.
  void require();

 private:
  host::Files m_files;
  Path m_file;
  std::unique_ptr<host::FileLock> m_lock;
};

std::string describe(const host::LockHolder& holder);

}  // namespace provision
