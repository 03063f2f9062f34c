#include "host/workers.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace provision::host {
namespace {

struct Turns {
  std::mutex turn;
  std::condition_variable_any passed;
};

// It is null on a thread that is no worker.
thread_local Turns* g_turns = nullptr;

void run_worker(Turns& turns, const std::function<void()>& work) {
  const std::scoped_lock turn(turns.turn);
  g_turns = &turns;
  work();
  g_turns = nullptr;
  turns.passed.notify_all();
}

}  // namespace

void run_workers(const std::vector<std::function<void()>>& workers) {
  Turns turns;
  std::vector<std::jthread> others;
  run_worker(turns, [&] {
    for (size_t i = 1; i < workers.size(); ++i) {
      others.emplace_back([&, i] { run_worker(turns, workers[i]); });
    }
    workers.front()();
  });
}

void give_way_until(const std::function<bool()>& condition) {
  if (g_turns != nullptr) {
    g_turns->passed.notify_all();
    g_turns->passed.wait(g_turns->turn, condition);
  }
}

GivingWay::GivingWay() {
  if (g_turns != nullptr) {
    g_turns->passed.notify_all();
    g_turns->turn.unlock();
  }
}

GivingWay::~GivingWay() {
  if (g_turns != nullptr) {
    g_turns->turn.lock();
  }
}

}  // namespace provision::host
