#pragma once

#include <chrono>

#include "fetch/cache.hpp"
#include "fetch/partial_file.hpp"
#include "fetch/transfer.hpp"

namespace provision::fetch {

// Brings one download into the cache, from `url`.
class CacheTransfer final : public Transfer {
 public:
  CacheTransfer(std::string url, const Download& download, const Cache& cache,
                const EventSink& events);
  // This form has no hash to check, and accepts any content.
  CacheTransfer(std::string url, Path place, const Cache& cache, const EventSink& events);

  State prepare() override;
  [[nodiscard]] uint64_t offset() const override { return m_file ? m_file->size() : 0; }
  bool begin(bool resumes, std::optional<uint64_t> length) override;
  void note_encoding(const std::string& encoding) override { m_encoding = encoding; }
  void receive(std::string_view data) override;
  void end() override;
  bool recover_from(long status) override;
  void release() override { m_file.reset(); }

 private:
  void claim();
  void require_within_limit(uint64_t size);
  void report(bool finished);
  [[noreturn]] void reject(const Sha256& expected, const Sha256& received);

  Path m_place;
  std::string m_encoding;
  std::optional<Sha256> m_expected;
  std::optional<uint64_t> m_total;
  const Cache& m_cache;
  const EventSink& m_events;
  std::unique_ptr<PartialFile> m_file;
  std::chrono::steady_clock::time_point m_next_report;
  uint64_t m_reported = 0;
  bool m_done = false;
  bool m_has_waited = false;
  bool m_is_pieced = false;  // The file holds parts of more than one answer.
  bool m_has_started_over = false;
};

}  // namespace provision::fetch
