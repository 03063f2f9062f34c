#pragma once

#include <memory>

#include "fetch/cache.hpp"
#include "host/files.hpp"

namespace provision::fetch {

// A download on its way into the cache. What it holds outlives this process, for another to resume.
class PartialFile {
 public:
  // Null while another process works on the same download. Makes the cache's folder.
  static std::unique_ptr<PartialFile> claim(const Path& place);
  PartialFile(Path place, std::unique_ptr<host::FileLock> lock);

  [[nodiscard]] uint64_t size() const { return m_size; }
  [[nodiscard]] bool looks_like_web_page() const;
  void append(std::string_view data);
  // The hash of all that it holds. Only the next three may follow.
  Sha256 finish();
  // If what it holds is gzip for content with that hash, holds that content instead.
  bool decode_to(const Sha256& wanted);
  void publish();
  void discard();
  // For when the cache has the download: the lock is of no more use.
  void remove_traces();

 private:
  host::Files m_files;
  Path m_place;
  Path m_path;
  std::unique_ptr<host::FileLock> m_lock;
  std::unique_ptr<host::AppendFile> m_file;  // Opened by the first bytes.
  Sha256Stream m_hash;
  uint64_t m_size = 0;
};

}  // namespace provision::fetch
