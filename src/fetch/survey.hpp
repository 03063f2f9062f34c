#pragma once

#include "fetch/unpack.hpp"

namespace provision::fetch {

// This describes what the disk holds at the path of one entry.
struct FoundFile {
  const PlacedEntry* placed = nullptr;
  // The links in this path have been followed, so a link that is made later cannot divert a write.
  Path real_path;
  std::optional<Difference::Kind> difference;
  bool is_handed_over = false;
  bool has_content = false;  // The path is a regular file that holds the entry's data.
};

// Looks at each entry under the rules of compare(). A handed-over path differs only if missing.
std::vector<FoundFile> survey(const std::vector<PlacedEntry>& entries, const ArchiveLayout& layout,
                              const Permissions& owner, const host::FileView& files);

// A link has no mode.
Permissions permissions_for(const ArchiveEntry& entry, const Permissions& owner);

}  // namespace provision::fetch
