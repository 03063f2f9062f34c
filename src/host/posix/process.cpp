#include "host/process.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <exception>

#include "host/posix/child.hpp"
#include "host/transcript.hpp"

namespace provision::host {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds k_longest_wait{50};
// For the last words of something that the program left running, such as a `tee`.
constexpr milliseconds k_linger{200};

// One of the program's two streams.
struct Output {
  Descriptor pipe;
  Transcript transcript;

  // Takes what is there now, so it never blocks, and never keeps up with an endless writer.
  // Returns false if there was nothing.
  bool read_waiting() {
    int waiting = 0;
    if (!pipe.is_open() || ioctl(pipe.get(), FIONREAD, &waiting) < 0 || waiting == 0) {
      return false;
    }
    const auto keep = [this](std::string_view data) { transcript.add(data); };
    read_up_to(pipe.get(), static_cast<size_t>(waiting), keep, Attempt("read a program's output"));
    return true;
  }
};

class Supervisor {
 public:
  explicit Supervisor(const Launch& launch)
      : m_launch(launch),
        m_child(launch),
        m_out{m_child.take_out(), Transcript(line_handler())},
        m_err{m_child.take_err(), Transcript(line_handler())} {}

  CommandResult finish() {
    // The pipes close a moment before the exit can be seen, so the waits after that start short.
    for (milliseconds idle{1}; !m_child.has_ended();) {
      stop_if_due();
      if (m_launch.on_wait) {
        call_handler(m_launch.on_wait);
      }
      read_for(pipes_are_open() ? k_longest_wait : idle);
      idle = pipes_are_open() ? idle : std::min(2 * idle, k_longest_wait);
    }
    read_last_output();
    if (m_kill_time) {
      m_child.signal_group(SIGKILL);
    }

    CommandResult result{m_child.wait(), m_timed_out, m_out.transcript.finish(),
                         m_err.transcript.finish()};
    if (m_handler_failure) {
      std::rethrow_exception(m_handler_failure);
    }
    if (m_kill_time && result.ok()) {
      result.exit_code = 128 + SIGTERM;  // It gave way politely, but its work is not done.
    }
    return result;
  }

 private:
  // What the handler throws waits until the program has ended: closing the pipes would kill one
  // that must not be stopped.
  void call_handler(const std::function<void()>& handler) {
    try {
      if (!m_handler_failure) {
        handler();
      }
    } catch (...) {
      m_handler_failure = std::current_exception();
    }
  }

  std::function<void(std::string_view)> line_handler() {
    if (!m_launch.on_line) {
      return nullptr;
    }
    return [this](std::string_view line) { call_handler([&] { m_launch.on_line(line); }); };
  }

  [[nodiscard]] bool pipes_are_open() const { return m_out.pipe.is_open() || m_err.pipe.is_open(); }

  void read_for(milliseconds time) {
    std::array<pollfd, 2> watched{{{m_out.pipe.get(), POLLIN, 0}, {m_err.pipe.get(), POLLIN, 0}}};
    if (poll(watched.data(), watched.size(), static_cast<int>(time.count())) <= 0) {
      return;
    }
    for (size_t i = 0; i < watched.size(); ++i) {
      Output& output = i == 0 ? m_out : m_err;
      if (watched[i].revents != 0 && !output.read_waiting()) {
        output.pipe.close();
      }
    }
  }

  // A daemon that the program started may hold the pipes for ever.
  void read_last_output() {
    const auto end = m_kill_time.value_or(Clock::now() + k_linger);
    do {
      read_for(pipes_are_open() ? k_longest_wait : milliseconds(0));
    } while (pipes_are_open() && Clock::now() < end);
  }

  void stop_if_due() {
    const auto now = Clock::now();
    if (m_kill_time) {
      if (now >= *m_kill_time) {
        m_child.signal_group(SIGKILL);
      }
    } else if (m_launch.may_be_stopped) {
      m_timed_out =
          std::chrono::floor<std::chrono::seconds>(now - m_start) >= m_launch.command.time_limit;
      if (m_timed_out || interrupted() || m_handler_failure) {
        m_child.signal_group(SIGTERM);
        m_kill_time = now + m_launch.grace;
      }
    }
  }

  const Launch& m_launch;
  Child m_child;
  Output m_out;
  Output m_err;
  Clock::time_point m_start = Clock::now();
  std::optional<Clock::time_point> m_kill_time;  // Set once the program was asked to stop.
  bool m_timed_out = false;
  std::exception_ptr m_handler_failure;
};

}  // namespace

CommandResult run(const Launch& launch) {
  return Supervisor(launch).finish();
}

}  // namespace provision::host
