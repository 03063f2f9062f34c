#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fetch/network.hpp"
#include "util/error.hpp"
#include "util/event.hpp"

namespace provision::fetch {

// What is wanted from one address. It may take several requests. Any call may throw an Error,
// which ends this transfer alone.
class Transfer {
 public:
  enum class State { ready, waiting, done };

  explicit Transfer(std::string url) : m_url(std::move(url)) {}
  virtual ~Transfer() = default;

  [[nodiscard]] const std::string& url() const { return m_url; }

  // Asked before each request, and after a whole answer.
  virtual State prepare() = 0;
  [[nodiscard]] virtual bool wants_body() const { return true; }
  // How many bytes it has, and does not need again.
  [[nodiscard]] virtual uint64_t offset() const { return 0; }
  // Whether a server that cannot be reached at all is worth more tries.
  [[nodiscard]] virtual bool is_patient() const { return true; }

  // A good answer starts, at offset() if it `resumes`. Returns whether to go on with its body.
  virtual bool begin(bool resumes, std::optional<uint64_t> length) = 0;
  // Comes before begin(): the answer's Content-Encoding, in lower case, or nothing.
  virtual void note_encoding(const std::string& /*encoding*/) {}
  virtual void receive(std::string_view data) = 0;
  virtual void end() = 0;
  // Returns true if it can do something about this HTTP error status.
  virtual bool recover_from(long /*status*/) { return false; }
  // Lets go of what prepare() took, also after a failure: other processes may be waiting for it.
  virtual void release() {}

 private:
  std::string m_url;
};

// Serves http and https transfers side by side, and file transfers from the disk. Follows
// redirects and retries passing faults. Throws one Error, with a problem for each that failed.
void perform(const std::vector<Transfer*>& transfers, const Network& network,
             const EventSink& events);

// "cannot download URL: reason", with the secrets of both hidden.
Problem download_problem(const std::string& url, std::string_view reason, std::string hint = {});

}  // namespace provision::fetch
