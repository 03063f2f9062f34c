#include "fetch/cache.hpp"

#include "fetch/archive_index.hpp"

namespace provision::fetch {

std::optional<Path> Cache::find(const Sha256& hash) const {
  return has_hash(place_of(hash), hash) ? std::optional(place_of(hash)) : std::nullopt;
}

bool Cache::has_hash(const Path& file, const Sha256& hash) const {
  const host::Files files = host::Files().remembering(m_hashes);
  return files.follow(file).type == FileType::regular && files.hash(file) == hash;
}

void Cache::vouch_for(const Sha256& hash) const {
  host::Files().remembering(m_hashes).vouch_for(place_of(hash), hash);
}

const ArchiveIndex& Cache::index_of(const Sha256& hash, const Path& file, Spool* spool) const {
  if (!m_indexes.contains(hash.hex())) {
    m_indexes.emplace(hash.hex(), index_archive(file, spool));
  }
  return m_indexes.at(hash.hex());
}

}  // namespace provision::fetch
