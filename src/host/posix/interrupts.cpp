#include <atomic>
#include <csignal>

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

}  // namespace provision::host
