#include "packages/conda/watch.hpp"

#include <utility>

#include "packages/conda/solver.hpp"

namespace provision {
namespace {

constexpr const char* k_conda_packages = "conda packages";

bool repeats_the_plan(std::string_view line) {
  return line.starts_with("   - ") || line.starts_with("  + ") || line.starts_with("    - ") ||
         contains(line, "────") || (line.starts_with("  ") && contains(line, "::"));
}

host::Files download_folder(const CondaTransaction& transaction, const Job& job) {
  const User& user = job.step.user;
  const Path folder = job.tools.on_this_machine(conda_package_cache(transaction, user, job.tools));
  // On Windows this may be the tool's own cache, which does not exist before its first use.
  if (folder.is_windows()) {
    host::Files().make_folders(folder);
  }
  return host::Files(folder).as(user);
}

}  // namespace

CondaWatch::CondaWatch(const Job& job, const CondaTransaction& transaction, uint64_t download_bytes)
    : m_job(job),
      m_cache(download_folder(transaction, job)),
      m_total(download_bytes),
      m_before(archive_bytes(Path())) {}

void CondaWatch::hear(std::string_view line) {
  if (line.starts_with("Linking ")) {
    finish(true);
  }
  m_job.events(repeats_the_plan(line) ? Event(Trace{std::string(line)})
                                      : Output{std::string(line)});
}

void CondaWatch::look() {
  const auto now = std::chrono::steady_clock::now();
  if (m_total == 0 || now < m_next_look) {
    return;
  }
  m_next_look = now + std::chrono::milliseconds(500);
  const uint64_t received = std::max(archive_bytes(Path()), m_before) - m_before;
  m_job.events(DownloadProgress{k_conda_packages, std::min(received, m_total), m_total});
  if (received >= m_total) {
    finish(true);
  }
}

void CondaWatch::finish(bool succeeded) {
  if (const uint64_t total = std::exchange(m_total, 0); total > 0 && succeeded) {
    m_job.events(DownloadProgress{k_conda_packages, total, total, true});
  }
}

// Archives, whole or partial, lie at the top, or in folders named after their channel's address.
uint64_t CondaWatch::archive_bytes(const Path& folder) const {
  uint64_t bytes = 0;
  for (const auto& name : m_cache.list(folder)) {
    const FileState state = m_cache.inspect(folder / name);
    const bool is_unpacked = folder.parts().size() != 1 && std::ranges::count(name, '-') >= 2;
    if (state.type == FileType::directory && !is_unpacked) {
      bytes += archive_bytes(folder / name);
    } else if (contains(name, ".conda") || contains(name, ".tar.bz2")) {
      bytes += state.type == FileType::regular ? state.size : 0;
    }
  }
  return bytes;
}

}  // namespace provision
