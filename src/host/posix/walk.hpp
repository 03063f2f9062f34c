#pragma once

#include <optional>
#include <string>

#include "host/posix/descriptor.hpp"
#include "host/system_disk.hpp"

namespace provision::host {

inline constexpr int k_link_limit = 40;  // As in Linux.

struct SystemDisk::Root {
  Descriptor folder;
  bool is_tree = false;  // Not this machine's own root.
};

// What a walk does with the last name of its path.
enum class Last {
  keep,    // Stop in its folder.
  follow,  // Follow it while it is a link, then stop in its folder.
  enter,   // Go into it, as into the names before it.
};

// Where a walk ended.
struct Place {
  Descriptor folder;       // The deepest one reached.
  Path reached;            // The path of that folder, with no links.
  std::string name = ".";  // The next name. It is the last one unless there is an `obstacle`.
  Path resolved;           // The whole path, with links replaced.
  int obstacle = 0;        // The errno that ended the walk early.

  // False if a folder on the way is missing, or is no folder. Fails for any other obstacle.
  [[nodiscard]] bool was_reached(const Attempt& attempt) const;
  // Fails for any obstacle.
  void require(const Attempt& attempt) const;
  // Of `name` itself, even if it is a link. Unset if nothing is there.
  [[nodiscard]] std::optional<FileStatus> status(const Attempt& attempt) const;
  // Unset if nothing is there. Fails for all but a regular file.
  [[nodiscard]] std::optional<Descriptor> open_regular(int flags, const Attempt& attempt) const;
};

// Goes down from `root` one handle at a time. Links and ".." are never left to the kernel, so
// neither can lead outside. Throws an Error where root may not follow a link; see planted.hpp.
Place walk(const Descriptor& root, const Path& path, Last last);

// Unset, with the cause in errno, if it is not a link that can be read.
std::optional<std::string> read_link(const Descriptor& folder, const std::string& name);

}  // namespace provision::host
