#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "host/process.hpp"

namespace provision::host {
namespace {

using SignalAction = struct sigaction;

std::atomic<bool> g_interrupted{false};
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler sets it");

void note_interrupt(int /*signal*/) {
  g_interrupted = true;
}

}  // namespace

void catch_interrupts() {
  SignalAction action{};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  SignalAction ignore{};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &ignore, nullptr);
  // Under nohup, a lost connection is meant to change nothing.
  SignalAction hang_up{};
  if (sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) {
    sigaction(SIGHUP, &action, nullptr);
  }
}

bool interrupted() {
  return g_interrupted;
}

void pause_for(std::chrono::milliseconds time) {
  using Clock = std::chrono::steady_clock;
  // The signal may go to another thread, so this one has to look.
  constexpr std::chrono::milliseconds k_slice{50};
  const auto end = Clock::now() + time;
  while (!interrupted() && Clock::now() < end) {
    std::this_thread::sleep_until(std::min(end, Clock::now() + k_slice));
  }
}

}  // namespace provision::host
