// Runs src/gpu/nvidia/kernels.cu on the CPU, a block at a time. The threads of a kernel with
// barriers are coroutines.

#include <functional>
#include <map>
#include <utility>

#include "coroutines.hpp"
#include "gpu/nvidia/kernel_sizes.hpp"
#include "standin.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): CUDA chose these names.
#define __global__
#define __device__
#define __shared__ static

namespace {

struct Dimensions {
  unsigned x = 0;
};
Dimensions gridDim;
Dimensions blockIdx;
Dimensions threadIdx;

std::function<void()> g_body;
bool g_at_barrier = false;

void __syncthreads() {
  g_at_barrier = true;
  standin::yield(threadIdx.x);
}

}  // namespace
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

#include "gpu/nvidia/kernels.cu"

namespace standin {
namespace {

[[noreturn]] void serve_as_thread() {
  for (;;) {
    yield(threadIdx.x);
    g_body();
  }
}

void run_block_with_barriers() {
  static bool started = false;
  for (threadIdx.x = 0; threadIdx.x < k_block_size && !started; ++threadIdx.x) {
    start(threadIdx.x, serve_as_thread);
  }
  started = true;
  do {
    g_at_barrier = false;
    for (threadIdx.x = 0; threadIdx.x < k_block_size; ++threadIdx.x) {
      resume(threadIdx.x);
    }
  } while (g_at_barrier);
}

void run_block() {
  for (threadIdx.x = 0; threadIdx.x < k_block_size; ++threadIdx.x) {
    g_body();
  }
}

// A kernel's argument, with the card's addresses turned into the host's.
template <typename Parameter>
Parameter argument_at(void* place, bool& is_valid) {
  if constexpr (std::is_pointer_v<Parameter>) {
    void* memory = memory_at(*static_cast<uint64_t*>(place)).data();
    is_valid = is_valid && memory != nullptr;
    return static_cast<Parameter>(memory);
  } else {
    return *static_cast<Parameter*>(place);
  }
}

template <typename... Parameters>
std::function<bool(void**)> binder(void (*kernel)(Parameters...)) {
  return [kernel](void** arguments) {
    bool is_valid = true;
    const auto values = [&]<size_t... Index>(std::index_sequence<Index...>) {
      return std::tuple{argument_at<Parameters>(arguments[Index], is_valid)...};
    }
    (std::index_sequence_for<Parameters...>());
    g_body = [kernel, values] { std::apply(kernel, values); };
    return is_valid;
  };
}

struct Kernel {
  std::function<bool(void**)> bind;
  void (*run)();
  size_t output;  // The argument that it writes to.
};

const std::map<std::string, Kernel>& kernels() {
  static const std::map<std::string, Kernel> k_kernels{
      {"provision_add", {binder(provision_add), run_block, 2}},
      {"provision_multiply", {binder(provision_multiply), run_block_with_barriers, 2}},
      {"provision_reduce", {binder(provision_reduce), run_block_with_barriers, 1}},
      {"provision_fill", {binder(provision_fill), run_block, 0}},
      {"provision_inspect", {binder(provision_inspect), run_block, 3}},
  };
  return k_kernels;
}

void spoil(std::span<uint32_t> output, const std::string& fault) {
  // Past the results, an output has a block of words to spare.
  const size_t spare = output.size() > k_block_size ? k_block_size : 0;
  if (fault == "wrong") {
    output[output.size() - spare - 1] ^= 1U << 22U;
  } else if (fault == "overrun") {
    output[output.size() - spare] = 0;
  } else if (fault == "stuck") {
    output[5] |= 1U;
  }
}

}  // namespace

bool is_kernel(const std::string& name) {
  return kernels().contains(name);
}

bool run_kernel(const std::string& name, unsigned blocks, void** arguments) {
  const Kernel& kernel = kernels().at(name);
  const std::string fault = fault_in(name) + fault_in("cuLaunchKernel");
  if (!kernel.bind(arguments)) {
    return false;
  }
  gridDim.x = blocks;
  for (blockIdx.x = 0; blockIdx.x < blocks && fault != "idle"; ++blockIdx.x) {
    kernel.run();
  }
  spoil(memory_at(*static_cast<uint64_t*>(arguments[kernel.output])), fault);
  return true;
}

}  // namespace standin
