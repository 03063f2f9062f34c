#pragma once

#include <memory>

#include "host/files.hpp"

struct archive;

namespace provision::fetch {

// Writes a plain tar file, whose bytes depend on nothing but the members' names and contents.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(host::AtomicFile& file);

  void add(const std::string& name, std::string_view content, Mode mode);
  // `source` is a file of this machine. Returns the hash of what was written.
  Sha256 add_file(const std::string& name, const Path& source, Mode mode);
  void finish();

 private:
  void begin(const std::string& name, uint64_t size, Mode mode);
  void write(std::string_view data);
  void check(bool has_worked) const;

  host::AtomicFile& m_file;
  std::exception_ptr m_failure;  // An exception must not unwind through libarchive.
  std::unique_ptr<archive, int (*)(archive*)> m_archive;
};

}  // namespace provision::fetch
