#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/file_state.hpp"
#include "util/path.hpp"
#include "util/sha256.hpp"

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
