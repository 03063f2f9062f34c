#pragma once

#include <memory>

#include "fetch/cache.hpp"
#include "host/files.hpp"

namespace provision::fetch {

// A partial file is a download on its way into the cache. It outlives this process, so another can
// resume it.
class PartialFile {
 public:
  // Returns null while another process works on the same download. It makes the cache's folder.
  static std::unique_ptr<PartialFile> claim(const Path& place);
  PartialFile(Path place, std::unique_ptr<host::FileLock> lock);

  [[nodiscard]] uint64_t size() const { return m_size; }
  [[nodiscard]] bool looks_like_web_page() const;
  void append(std::string_view data);
  // Returns the hash of the whole file. Only the next three functions may be called afterwards.
  Sha256 finish();
  // If the file is gzip and its content has that hash, the content replaces it.
  bool decode_to(const Sha256& wanted);
  void publish();
  void discard();
  // Removes the partial file and its lock, once the cache has the download.
  void remove_traces();

 private:
  host::Files m_files;
  Path m_place;
  Path m_path;
  std::unique_ptr<host::FileLock> m_lock;
  std::unique_ptr<host::AppendFile> m_file;  // The file is opened when the first bytes arrive.
  Sha256Stream m_hash;
  uint64_t m_size = 0;
};

}  // namespace provision::fetch
