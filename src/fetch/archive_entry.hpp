#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/file_state.hpp"
#include "util/path.hpp"
#include "util/sha256.hpp"

namespace provision {

// A member of an archive. A hard link appears as a regular file that shares another's data.
struct ArchiveEntry {
  std::string name;  // Relative, with no empty, "." or ".." parts.
  FileType type = FileType::regular;
  Mode mode;
  uint64_t size = 0;
  int64_t modified = 0;
  std::optional<Sha256> sha256;  // Of a regular file.
  std::string link_target;
  size_t data_member = 0;  // Which member holds the data, counting all of them from 0.
};

using ArchiveIndex = std::vector<ArchiveEntry>;

// Which entries of an archive go where.
struct ArchiveLayout {
  Path destination;
  size_t strip = 0;  // Leading folders to drop from each name.
  Strings include;   // Globs on names after `strip`. One that matches a folder takes all in it.
  Strings exclude;
  std::optional<Mode> mode;       // For regular files, in place of the archive's.
  bool keep_newer = false;        // Leaves a file that is newer than the archive's.
  std::vector<Path> handed_over;  // Other resources own these: written if missing, never compared.
  bool is_private = false;        // Only their owner gets access to its regular files.
};

}  // namespace provision
