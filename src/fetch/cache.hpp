#pragma once

#include <optional>

#include "fetch/archive_entry.hpp"
#include "fetch/spool.hpp"
#include "host/files.hpp"

namespace provision::fetch {

// Verified downloads, in a private folder, each under its SHA-256. Looking writes nothing.
class Cache {
 public:
  explicit Cache(Path folder) : m_folder(std::move(folder)) {}

  [[nodiscard]] const Path& folder() const { return m_folder; }
  [[nodiscard]] Path place_of(const Sha256& hash) const { return m_folder / hash.hex(); }
  // For a file that no hash vouches for. Whoever uses it must check its signature each time.
  [[nodiscard]] Path unchecked_place_of(const std::string& url) const {
    return m_folder / (Sha256::of(url).hex() + ".unchecked");
  }
  // A damaged file counts as missing.
  [[nodiscard]] std::optional<Path> find(const Sha256& hash) const;
  // Whether a file of this machine has that hash. An untouched one is read once in a run.
  [[nodiscard]] bool has_hash(const Path& file, const Sha256& hash) const;
  // For a download that was hashed as it came.
  void vouch_for(const Sha256& hash) const;

  // Of the archive with that hash, which is at `file`. It is read once in a run, and then into
  // `spool`, if one is given.
  const ArchiveIndex& index_of(const Sha256& hash, const Path& file, Spool* spool = nullptr) const;

 private:
  Path m_folder;
  std::shared_ptr<host::KnownHashes> m_hashes = std::make_shared<host::KnownHashes>();
  mutable std::map<std::string, ArchiveIndex> m_indexes;
};

}  // namespace provision::fetch
