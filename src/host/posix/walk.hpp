#pragma once

#include <optional>
#include <string>

#include "host/posix/descriptor.hpp"
#include "host/system_disk.hpp"

namespace provision::host {

inline constexpr int k_link_limit = 40;  // Linux has the same limit.

struct SystemDisk::Root {
  Descriptor folder;
  bool is_tree = false;  // It is not this machine's own root.
};

// This says what a walk does with the last name of its path.
enum class Last {
  keep,    // Stop in its folder.
  follow,  // Follow it while it is a link, then stop in its folder.
  enter,   // Go into it, as into the names before it.
};

// A place is where a walk ended.
struct Place {
  Descriptor folder;       // This is the deepest folder reached.
  Path reached;            // This is that folder's path, with no links.
  std::string name = ".";  // This is the next name. It is the last unless there is an `obstacle`.
  Path resolved;           // This is the whole path, with links replaced.
  int obstacle = 0;        // This errno ended the walk early.

  // Returns false if a folder on the way is missing, or is no folder. Fails for any other obstacle.
  [[nodiscard]] bool was_reached(const Attempt& attempt) const;
  // Fails for any obstacle.
  void require(const Attempt& attempt) const;
  // Returns the status of `name` itself, even if it is a link, or nothing if it is missing.
  [[nodiscard]] std::optional<FileStatus> status(const Attempt& attempt) const;
  // Returns nothing if the file is missing. Fails for all but a regular file.
  [[nodiscard]] std::optional<Descriptor> open_regular(int flags, const Attempt& attempt) const;
};

// Goes down from `root` one handle at a time. Links and ".." are never left to the kernel, so
// neither can lead outside. Throws an Error where root may not follow a link; see planted.hpp.
Place walk(const Descriptor& root, const Path& path, Last last);
// May return nothing if a folder on the way is missing, which saves the steps that find out which.
std::optional<Place> walk_if_there(const Descriptor& root, const Path& path, Last last);

// Most paths lead through no link, and then one call does for a walk. The handle only serves to
// look, and is closed if the path is missing. Returns nothing if it takes a walk to tell.
std::optional<Descriptor> reach_directly(const Descriptor& root, const Path& path, Last last);

struct ReadableFile {
  Descriptor descriptor;
  size_t size = 0;  // It is 0 if it is not known.
};

// Opens an ordinary file to which no link leads. Returns nothing in every other case. The kernel
// first looks along the path, so `root` must be the machine's own.
std::optional<ReadableFile> open_directly(const Descriptor& root, const Path& path);

// Returns nothing, with the cause in errno, if `name` is not a link that can be read.
std::optional<std::string> read_link(const Descriptor& folder, const std::string& name);

}  // namespace provision::host
