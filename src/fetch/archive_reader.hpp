#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fetch/gunzip.hpp"
#include "host/file_view.hpp"
#include "host/files.hpp"
#include "util/path.hpp"
#include "util/sha256.hpp"

struct archive;
struct archive_entry;

namespace provision::fetch {

// This is a member as the archive states it. Nothing about it has been checked.
struct Member {
  size_t number = 0;
  std::string name;
  FileType type = FileType::other;
  Mode mode;
  int64_t modified = 0;
  std::string link_target;
  std::optional<std::string> hard_link_target;
};

// This class reads a local tar or zip file once, from start to end. A .conda package is a zip of
// two tars, and gives the files that the package installs.
class ArchiveReader {
 public:
  explicit ArchiveReader(const Path& file);

  std::optional<Member> next();
  // Streams the data of the member that next() gave, with the holes of a sparse file as zeros.
  void stream(const host::ByteSink& sink);

 private:
  void enter_conda_package();
  void open_outer_as_gzip();
  void check_rest_of_gzip();
  void reach(int64_t size);
  [[noreturn]] void fail() const;

  Path m_file;
  std::unique_ptr<archive, int (*)(archive*)> m_outer{nullptr, nullptr};
  std::unique_ptr<Gunzip> m_gunzip;  // This sits between m_outer and m_archive.
  std::unique_ptr<archive, int (*)(archive*)> m_archive;
  archive_entry* m_entry = nullptr;
  size_t m_count = 0;
  uint64_t m_unpacked = 0;  // This many bytes came before the current member.
  uint64_t m_name_bytes = 0;
  uint64_t m_size = 0;  // This is the current member's size, as far as it is known.
  bool m_is_zip = false;
};

}  // namespace provision::fetch

namespace provision {

// An entry is a member of an archive. A hard link appears as a regular file that shares another's
// data.
struct ArchiveEntry {
  std::string name;  // The name is relative, with no empty, "." or ".." parts.
  FileType type = FileType::regular;
  Mode mode;
  uint64_t size = 0;
  int64_t modified = 0;
  std::optional<Sha256> sha256;  // Only a regular file has a hash.
  std::string link_target;
  size_t data_member = 0;  // This member holds the data. All members count, from 0.
};

using ArchiveIndex = std::vector<ArchiveEntry>;

// A layout says which entries of an archive go where.
struct ArchiveLayout {
  Path destination;
  size_t strip = 0;  // This many leading folders are dropped from each name.
  Strings include;   // These globs match names after `strip`. A folder brings all that is in it.
  Strings exclude;
  std::optional<Mode> mode;  // Regular files get this in place of the archive's mode.
  bool keep_newer = false;   // A file that is newer than the archive's is left alone.
  // Other resources own these paths, so they are only written if missing.
  std::vector<Path> handed_over;
  bool is_private = false;  // Only the owner gets access to the regular files.
};

}  // namespace provision
