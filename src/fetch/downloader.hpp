#pragma once

#include <vector>

#include "fetch/cache.hpp"
#include "fetch/network.hpp"
#include "util/event.hpp"

namespace provision::fetch {

// Fetches http, https and file addresses in this process. Making one costs nothing: TLS starts with
// the first transfer. Transient faults are retried with back-off. Offline, only file addresses and
// the cache serve.
class Downloader {
 public:
  Downloader(Cache cache, Network network, EventSink events);

  [[nodiscard]] const Cache& cache() const { return m_cache; }

  // Fetches in parallel all that the cache lacks, and resumes what was cut off. Throws one Error
  // with a problem for each failure. For a wrong hash it shows both values and keeps nothing.
  void fetch(const std::vector<Download>& downloads) const;
  // Fetches a file with no known hash to the cache's unchecked_place_of().
  void fetch_unchecked(const std::string& url) const;
  // Fetches what is at the address now, and keeps it under the hash that it turns out to have.
  [[nodiscard]] Download fetch_current(const std::string& url) const;
  // Asks for the size without fetching. It is unset if the server does not say. A missing file is
  // an Error.
  [[nodiscard]] std::optional<uint64_t> size_of(const std::string& url) const;
  // Reads something small that the caller verifies itself, such as a signing key. It is not cached.
  [[nodiscard]] std::string read(const std::string& url, size_t limit) const;

 private:
  [[nodiscard]] std::string address_of(const Download& download) const;

  Cache m_cache;
  Network m_network;
  EventSink m_events;
};

}  // namespace provision::fetch
