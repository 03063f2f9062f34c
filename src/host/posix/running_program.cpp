#include <poll.h>
#include <sys/ioctl.h>

#include <array>
#include <csignal>

#include "host/platform.hpp"
#include "host/posix/child.hpp"
#include "host/transcript.hpp"
#include "host/workers.hpp"

namespace provision::host {
namespace {

// Returns false if there was nothing.
bool read_waiting(const Descriptor& pipe, Transcript& transcript) {
  int waiting = 0;
  if (!pipe.is_open() || ioctl(pipe.get(), FIONREAD, &waiting) < 0 || waiting == 0) {
    return false;
  }
  const auto keep = [&](std::string_view data) { transcript.add(data); };
  read_up_to(pipe.get(), static_cast<size_t>(waiting), keep, Attempt("read a program's output"));
  return true;
}

class ProcessGroup final : public RunningProgram {
 public:
  explicit ProcessGroup(const Launch& launch)
      : m_child(launch), m_out(m_child.take_out()), m_err(m_child.take_err()) {}

  [[nodiscard]] bool has_ended() const override { return m_child.has_ended(); }
  [[nodiscard]] bool pipes_are_open() const override { return m_out.is_open() || m_err.is_open(); }

  void read_for(std::chrono::milliseconds time, Transcript& out, Transcript& err) override {
    std::array<pollfd, 2> watched{{{m_out.get(), POLLIN, 0}, {m_err.get(), POLLIN, 0}}};
    if (const GivingWay waiting;
        poll(watched.data(), watched.size(), static_cast<int>(time.count())) <= 0) {
      return;
    }
    if (watched[0].revents != 0 && !read_waiting(m_out, out)) {
      m_out.close();
    }
    if (watched[1].revents != 0 && !read_waiting(m_err, err)) {
      m_err.close();
    }
  }

  void ask_to_stop() override { m_child.signal_group(SIGTERM); }
  void kill() override { m_child.signal_group(SIGKILL); }
  int wait() override { return m_child.wait(); }

 private:
  Child m_child;
  Descriptor m_out;
  Descriptor m_err;
};

}  // namespace

std::unique_ptr<RunningProgram> start_program(const Launch& launch) {
  return std::make_unique<ProcessGroup>(launch);
}

}  // namespace provision::host
