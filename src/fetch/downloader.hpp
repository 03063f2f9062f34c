#pragma once

#include <vector>

#include "fetch/cache.hpp"
#include "fetch/download.hpp"
#include "fetch/network.hpp"
#include "util/event.hpp"

namespace provision::fetch {

// Fetches http, https and file addresses in this process. Making one costs nothing: TLS starts
// with the first transfer. Passing faults are retried with back-off. Offline, only file addresses
// and the cache serve.
class Downloader {
 public:
  Downloader(Cache cache, Network network, EventSink events);

  [[nodiscard]] const Cache& cache() const { return m_cache; }

  // Brings into the cache, side by side, all that it lacks, and resumes what was cut off. Throws
  // one Error with a problem for each failure; a wrong hash shows both values and keeps nothing.
  void fetch(const std::vector<Download>& downloads) const;
  // The same for a file with no known hash, which goes to the cache's unchecked_place_of().
  void fetch_unchecked(const std::string& url) const;
  // Fetches what is at the address now, and keeps it under the hash that it turns out to have.
  [[nodiscard]] Download fetch_current(const std::string& url) const;
  // Asks without fetching. Empty if the server does not say; an Error if it has no such file.
  [[nodiscard]] std::optional<uint64_t> size_of(const std::string& url) const;
  // For something small that the caller verifies itself, such as a signing key. Not cached.
  [[nodiscard]] std::string read(const std::string& url, size_t limit) const;

 private:
  [[nodiscard]] std::string address_of(const Download& download) const;

  Cache m_cache;
  Network m_network;
  EventSink m_events;
};

}  // namespace provision::fetch
