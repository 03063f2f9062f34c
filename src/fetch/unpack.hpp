#pragma once

#include <functional>

#include "fetch/archive_reader.hpp"
#include "fetch/spool.hpp"
#include "host/files.hpp"

namespace provision::fetch {

struct PlacedEntry {
  Path path;
  ArchiveEntry entry;
};

// Returns the entries that `layout` selects, parents first, with folders that the archive only
// implies. The destination is not among them. Throws an Error if it selects nothing, or an
// `include` matches nothing.
std::vector<PlacedEntry> place(const ArchiveIndex& index, const ArchiveLayout& layout);

struct Difference {
  PlacedEntry placed;
  enum class Kind { missing, content, permissions } kind;
};

// Returns how the disk differs from `entries`. `owner` holds a uid and gid, if the recipe names
// them. Folders that exist keep their mode and owner. A link on the disk may stand for a folder
// only while it leads to somewhere inside the destination; one that leads out is an Error, and so
// is a folder where a file belongs, or the reverse.
std::vector<Difference> compare(const std::vector<PlacedEntry>& entries,
                                const ArchiveLayout& layout, const Permissions& owner,
                                const host::FileView& files);

// Fixes what compare() finds, and makes the destination and any missing `handed_over` paths. Each
// file appears whole or not at all. `before_change` is called first with each path, its links
// followed, so that it can keep a backup. A spool that no one else holds is deleted before the disk
// is flushed.
void unpack(const Path& archive, const ArchiveIndex& index, const ArchiveLayout& layout,
            const Permissions& owner, const host::Files& files,
            const std::function<void(const Path&)>& before_change,
            std::shared_ptr<const Spool> spool = nullptr);

}  // namespace provision::fetch
