#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "util/sha256.hpp"

namespace provision::host {

// Any write to a file changes its stamp. Times are nanoseconds since 1970.
struct Stamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  uint64_t modified = 0;
  uint64_t changed = 0;  // No program can set this time.

  auto operator<=>(const Stamp&) const = default;
};

// This keeps the hashes of large files, so that an untouched one need not be read again.
class KnownHashes {
 public:
  // A smaller file is as quick to hash again as to look up.
  static constexpr uint64_t k_smallest = 4096;

  // `text` gives what an earlier run kept, and is called when that is first needed.
  void recall(std::function<std::string()> text) { m_recall = std::move(text); }
  // Returns the hashes that this run has used or made, or nothing if it has made no new one.
  [[nodiscard]] std::optional<std::string> text_to_keep() const;

  [[nodiscard]] std::optional<Sha256> find(const Stamp& stamp);
  void add(const Stamp& stamp, const Sha256& hash);

 private:
  struct Entry {
    Sha256 hash;
    bool is_used = false;
  };

  void read(std::string_view text);

  std::function<std::string()> m_recall;
  std::map<Stamp, Entry> m_entries;
  bool m_has_news = false;
};

}  // namespace provision::host
