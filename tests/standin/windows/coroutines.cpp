#include "../coroutines.hpp"

#include <windows.h>

#include <array>

#include "gpu/nvidia/kernel_sizes.hpp"

namespace standin {
namespace {

constexpr size_t k_stack_bytes = 65536;

void* g_scheduler = nullptr;
std::array<void*, provision::verify::k_block_size> g_threads;
void (*g_body)() = nullptr;

void WINAPI enter(void* /*parameter*/) {
  g_body();
}

}  // namespace

void start(unsigned thread, void (*body)()) {
  if (g_scheduler == nullptr) {
    g_scheduler = ConvertThreadToFiber(nullptr);
  }
  g_body = body;
  g_threads[thread] = CreateFiberEx(k_stack_bytes, k_stack_bytes, 0, enter, nullptr);
  resume(thread);
}

void resume(unsigned thread) {
  SwitchToFiber(g_threads[thread]);
}

void yield(unsigned /*thread*/) {
  SwitchToFiber(g_scheduler);
}

}  // namespace standin
