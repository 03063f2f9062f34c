#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fetch/archive_reader.hpp"
#include "fetch/spool.hpp"
#include "host/files.hpp"
#include "util/sha256.hpp"

namespace provision::fetch {

// The cache is a private folder of verified downloads, each under its SHA-256. A look-up writes
// nothing.
class Cache {
 public:
  explicit Cache(Path folder) : m_folder(std::move(folder)) {}

  [[nodiscard]] const Path& folder() const { return m_folder; }
  [[nodiscard]] Path place_of(const Sha256& hash) const { return m_folder / hash.hex(); }
  // A file with no known hash goes here. Whoever uses it must check its signature each time.
  [[nodiscard]] Path unchecked_place_of(const std::string& url) const {
    return m_folder / (Sha256::of(url).hex() + ".unchecked");
  }
  // A damaged file counts as missing.
  [[nodiscard]] std::optional<Path> find(const Sha256& hash) const;
  // Returns whether a local file has that hash. An unchanged file is read only once in a run.
  [[nodiscard]] bool has_hash(const Path& file, const Sha256& hash) const;
  // Records that a download was hashed as it arrived, so that it is not read again.
  void vouch_for(const Sha256& hash) const;

  // Returns the index of the archive at `file`, which has that hash. The archive is read once in a
  // run, and its data goes into `spool` if one is given.
  const ArchiveIndex& index_of(const Sha256& hash, const Path& file, Spool* spool = nullptr) const;

 private:
  Path m_folder;
  std::shared_ptr<host::KnownHashes> m_hashes = std::make_shared<host::KnownHashes>();
  mutable std::map<std::string, ArchiveIndex> m_indexes;
};

}  // namespace provision::fetch

namespace provision {

struct Download {
  std::string url;  // This is the recipe's address. Mirrors apply when it is fetched.
  Sha256 sha256;
  std::optional<uint64_t> size;
  // If set, `url` is a page that links to a file of this name. Each mirror of PyPI keeps its files
  // in places of its own.
  std::string link;
};

}  // namespace provision
