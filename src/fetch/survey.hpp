#pragma once

#include "fetch/unpack.hpp"

namespace provision::fetch {

// What the disk holds at the place of one entry.
struct FoundFile {
  const PlacedEntry* placed = nullptr;
  // With the links on its way followed, so that no link that is made later can divert a write.
  Path real_path;
  std::optional<Difference::Kind> difference;
  bool is_handed_over = false;
  bool has_content = false;  // A regular file that was seen to hold the entry's data.
};

// A finding for each entry, under the rules of compare(). A ceded path differs only if missing.
std::vector<FoundFile> survey(const std::vector<PlacedEntry>& entries, const ArchiveLayout& layout,
                              const Permissions& owner, const host::FileView& files);

// A link has no mode.
Permissions permissions_for(const ArchiveEntry& entry, const Permissions& owner);

}  // namespace provision::fetch
