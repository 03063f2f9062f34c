#pragma once

#include "engine/run/job.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// CondaWatch reports on a running conda. Without a terminal, conda downloads gigabytes in silence,
// so progress is read from its package cache. Its list of packages repeats the plan, and so goes
// only to the log.
class CondaWatch {
 public:
  CondaWatch(const Job& job, const CondaTransaction& transaction, uint64_t download_bytes);

  void hear(std::string_view line);
  void look();
  void finish(bool succeeded);

 private:
  [[nodiscard]] uint64_t archive_bytes(const Path& folder) const;

  const Job& m_job;
  host::Files m_cache;
  uint64_t m_total;
  uint64_t m_before = 0;
  std::chrono::steady_clock::time_point m_next_look;
};

}  // namespace provision
