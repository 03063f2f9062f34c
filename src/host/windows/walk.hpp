#pragma once

#include <vector>

#include "host/system_disk.hpp"
#include "host/windows/win32.hpp"

namespace provision::host {

// Below a root, a path such as /a/b is relative to it. Without one, it names nothing on Windows.
struct SystemDisk::Root {
  Path folder;

  [[nodiscard]] Path locate(const Path& path) const;
};

inline constexpr DWORD k_share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

bool means_missing(DWORD code);
// Opens a file, a folder or a link itself. On failure, the last error gives the cause.
Handle open_itself(const Path& path, DWORD access, DWORD sharing = k_share_all);

struct Entry {
  FileState state;
  DWORD attributes = 0;
  // It leads elsewhere, and the system does not say where.
  bool is_opaque_link = false;
};

// Junctions count as links.
Entry look_at(const Path& path, const Attempt& attempt);
Path follow_links(const Path& path, const Attempt& attempt);
Strings names_in(const Path& folder, const Attempt& attempt);
// Returns the path itself if it exists, and otherwise its nearest ancestor that does.
Path nearest_existing(const Path& path);
void require_windows_path(const Path& path);

// A change is made at a place. While this lives, no folder on the way can be swapped for a link.
class Place {
 public:
  // Follows a link on the way only if a trusted user made it, and never out of `root`.
  Place(const Path& root, const Path& path, const Attempt& attempt);

  // The path has no links, except in the last place.
  [[nodiscard]] const Path& path() const { return m_path; }

 private:
  Path hold(const Path& folder, const Attempt& attempt, int links);

  std::vector<Handle> m_held;
  Path m_path;
};

}  // namespace provision::host
