// These calls of system.hpp and process.hpp are the same on every platform.

#include "host/system.hpp"

#include <fmt/chrono.h>

#include <thread>

#include "host/platform.hpp"
#include "host/process.hpp"
#include "host/workers.hpp"

namespace provision::host {

std::string utc_timestamp() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

Attempt attempt_to_read(const std::string& name) {
  return Attempt("read " + (name == "-" ? "standard input" : name));
}

std::string read_input(const std::string& name, size_t limit) {
  std::string content;
  stream_input(name, [&](std::string_view data) {
    if (data.size() > limit - content.size()) {
      attempt_to_read(name).fail("it is past the limit of " + format_size(limit));
    }
    content.append(data);
  });
  return content;
}

void pause_for(std::chrono::milliseconds time) {
  using std::chrono::steady_clock;
  // The signal may go to another thread, so this one has to look.
  constexpr std::chrono::milliseconds k_slice{50};
  const auto end = steady_clock::now() + time;
  const GivingWay waiting;
  while (!interrupted() && steady_clock::now() < end) {
    std::this_thread::sleep_until(std::min(end, steady_clock::now() + k_slice));
  }
}

}  // namespace provision::host
