#include <windows.h>

#include <atomic>

#include "host/process.hpp"

namespace provision::host {
namespace {

std::atomic<bool> g_interrupted{false};

// Runs in a thread of its own. When the window closes, the process ends as soon as this returns,
// so it uses up the few seconds that Windows gives.
BOOL WINAPI note_interrupt(DWORD event) {
  g_interrupted = true;
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
    Sleep(INFINITE);
  }
  return TRUE;
}

}  // namespace

void catch_interrupts() {
  SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool interrupted() {
  return g_interrupted;
}

}  // namespace provision::host
