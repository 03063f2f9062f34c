#include "fetch/cache_transfer.hpp"

#include <fmt/core.h>

#include <utility>

#include "fetch/url.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision::fetch {
namespace {

constexpr long k_range_not_satisfiable = 416;
constexpr std::chrono::milliseconds k_report_interval{100};

}  // namespace

CacheTransfer::CacheTransfer(std::string url, const Download& download, const Cache& cache,
                             const EventSink& events)
    : Transfer(std::move(url)),
      m_place(cache.place_of(download.sha256)),
      m_expected(download.sha256),
      m_total(download.size),
      m_cache(cache),
      m_events(events) {}

CacheTransfer::CacheTransfer(std::string url, Path place, const Cache& cache,
                             const EventSink& events)
    : Transfer(std::move(url)), m_place(std::move(place)), m_cache(cache), m_events(events) {}

Transfer::State CacheTransfer::prepare() {
  if (!m_done && !m_file) {
    claim();
  }
  if (m_done) {
    return State::done;
  }
  return m_file ? State::ready : State::waiting;
}

void CacheTransfer::claim() {
  m_file = PartialFile::claim(m_place);
  if (m_file && (m_expected ? m_cache.find(*m_expected).has_value()
                            : host::Files().inspect(m_place).exists())) {
    m_file->remove_traces();
    m_done = true;
  } else if (!m_file && !std::exchange(m_has_waited, true)) {
    m_events(Notice{"waiting for another process that downloads " + display_name(url())});
  }
}

bool CacheTransfer::begin(bool resumes, std::optional<uint64_t> length) {
  if (!resumes) {
    m_file->discard();
  }
  m_is_pieced = offset() > 0;
  if (length) {
    m_total = offset() + *length;
    require_within_limit(*m_total);
  }
  return true;
}

void CacheTransfer::receive(std::string_view data) {
  require_within_limit(offset() + data.size());
  m_file->append(data);
  // If only time triggered a report, a burst just before a stall would never be shown.
  const bool has_advanced = m_total && offset() >= m_reported + *m_total / 100;
  if (const auto now = std::chrono::steady_clock::now(); has_advanced || now >= m_next_report) {
    m_next_report = now + k_report_interval;
    m_reported = offset();
    report(false);
  }
}

void CacheTransfer::end() {
  Sha256 received = m_file->finish();
  if (m_expected && received != *m_expected && m_encoding.ends_with("gzip") &&
      m_file->decode_to(*m_expected)) {
    received = *m_expected;
  }
  if (!m_expected || received == *m_expected) {
    m_file->publish();
    if (m_expected) {
      m_cache.vouch_for(received);
    }
    m_total = offset();
    report(true);
    m_done = true;
  } else if (m_is_pieced && !std::exchange(m_has_started_over, true)) {
    m_events(Notice{display_name(url()) + ": the resumed file is not right; starting over"});
    m_file->discard();
  } else {
    reject(*m_expected, received);
  }
}

// The server has nothing past our offset, so the partial file is whole or belongs to another file.
bool CacheTransfer::recover_from(long status) {
  if (status != k_range_not_satisfiable || offset() == 0) {
    return false;
  }
  m_is_pieced = true;
  end();
  return true;
}

void CacheTransfer::require_within_limit(uint64_t size) {
  if (size > limits::k_download_size.most) {
    m_file->discard();
    limits::k_download_size.require(size, "the download " + redact(url()));
  }
}

void CacheTransfer::report(bool finished) {
  m_events(DownloadProgress{display_name(url()), offset(), m_total, finished});
}

void CacheTransfer::reject(const Sha256& expected, const Sha256& received) {
  Problem problem{
      .message = fmt::format("{} has the wrong SHA-256 hash", redact(url())),
      .hint = m_file->looks_like_web_page()
                  ? "it looks like an HTML page, such as a login form or a proxy's notice: open "
                    "the address in a browser"
                  : "the file has changed, or the hash is that of another: compare it with the one "
                    "that the publisher gives",
      .details = {"expected " + expected.hex(), "received " + received.hex()},
      .kind = ProblemKind::download,
      .about = url(),
  };
  if (!m_encoding.empty()) {
    problem.details.push_back(
        fmt::format("the server sent it with Content-Encoding: {}, and {}", m_encoding,
                    m_encoding.ends_with("gzip") ? "it does not have that hash when decoded either"
                                                 : "only gzip can be decoded"));
  }
  m_file->discard();
  throw Error(std::move(problem));
}

}  // namespace provision::fetch
