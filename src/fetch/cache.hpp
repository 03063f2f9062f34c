#pragma once

#include <optional>

#include "base/path.hpp"
#include "base/sha256.hpp"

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
  // Hashes the file again: a damaged one counts as missing.
  [[nodiscard]] std::optional<Path> find(const Sha256& hash) const;

 private:
  Path m_folder;
};

}  // namespace provision::fetch
