#pragma once

#include "fetch/archive_reader.hpp"
#include "fetch/spool.hpp"

namespace provision::fetch {

// Reads a whole tar (plain, gzip, bzip2, xz, zstd) or zip file of this machine. Throws an Error
// that names the entry if one could land outside the destination: an absolute name, "..", a name
// below one of the archive's links, or a hard link to such a place. Devices and pipes are refused
// too. Of entries with one name, the last counts. Modes lose their set-id bits, and write
// access for all but the owner, who can always read a file and change a folder.
ArchiveIndex index_archive(const Path& file, Spool* spool = nullptr);

// The stored index lets a later run check the unpacked files without the archive.
std::string serialize_index(const ArchiveIndex& index);
// Damaged text, or an unknown format, gives no index.
std::optional<ArchiveIndex> parse_index(std::string_view text);

}  // namespace provision::fetch
