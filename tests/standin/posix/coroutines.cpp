#include "../coroutines.hpp"

#include <ucontext.h>

#include <array>
#include <csetjmp>

#include "gpu/nvidia/kernel_sizes.hpp"

namespace standin {
namespace {

struct Coroutine {
  jmp_buf place{};
  std::array<char, 16384> stack{};
};

jmp_buf g_scheduler;
std::array<Coroutine, provision::verify::k_block_size> g_threads;

// swapcontext would make a system call each time.
[[gnu::noinline]] void jump(jmp_buf& from, jmp_buf& to) {
  if (_setjmp(from) == 0) {
    _longjmp(to, 1);
  }
}

}  // namespace

void start(unsigned thread, void (*body)()) {
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack.ss_sp = g_threads[thread].stack.data();
  context.uc_stack.ss_size = g_threads[thread].stack.size();
  makecontext(&context, body, 0);
  if (_setjmp(g_scheduler) == 0) {
    setcontext(&context);
  }
}

void resume(unsigned thread) {
  jump(g_scheduler, g_threads[thread].place);
}

void yield(unsigned thread) {
  jump(g_threads[thread].place, g_scheduler);
}

}  // namespace standin
