// After a change here, run scripts/make-ptx, and keep workload.cpp's answer in step.

#ifdef __CUDA__  // Not so in the stand-in driver, which runs this file on the CPU.
// Stands in for the toolkit's headers, so that making the PTX needs no toolkit.
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#endif

// Uses the integer and the floating-point units. Each float is a whole number below 2^24, so the
// answer is exact however a GPU rounds or fuses.
extern "C" __global__ void provision_mix(const unsigned* a, const unsigned* b, unsigned* out,
                                         unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    const unsigned x = a[i];
    const unsigned y = b[count - 1 - i];
    const float scaled = static_cast<float>(x & 0x7ff) * static_cast<float>(y & 0x7ff) +
                         static_cast<float>(i & 0xfff);
    out[i] = x * y + (x ^ y) + static_cast<unsigned>(scaled);
  }
}
