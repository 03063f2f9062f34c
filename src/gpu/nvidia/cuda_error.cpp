#include "gpu/nvidia/cuda_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace provision::verify {
namespace {

enum class Meaning { other, no_gpu, refused_ptx };

struct KnownError {
  int code = 0;
  std::string_view name;  // A stub, or a driver that cannot start, may not name its own codes.
  std::string_view cause;
  Meaning meaning = Meaning::other;
};

constexpr auto k_known_errors = std::to_array<KnownError>({
    {2, "CUDA_ERROR_OUT_OF_MEMORY", "a limit on this process's memory may be too low"},
    {34, "CUDA_ERROR_STUB_LIBRARY",
     "the toolkit's stub was loaded in place of the driver; take its stubs folder off the library "
     "path",
     Meaning::no_gpu},
    {46, "CUDA_ERROR_DEVICE_UNAVAILABLE",
     "the card takes no work; see `nvidia-smi` and the kernel's log"},
    {100, "CUDA_ERROR_NO_DEVICE",
     "there is no card, its kernel module is not loaded, or CUDA_VISIBLE_DEVICES hides it",
     Meaning::no_gpu},
    {101, "CUDA_ERROR_INVALID_DEVICE", "CUDA_VISIBLE_DEVICES probably names no valid card"},
    {209, "CUDA_ERROR_NO_BINARY_FOR_GPU", "the card is probably older than the kernel's target",
     Meaning::refused_ptx},
    {214, "CUDA_ERROR_ECC_UNCORRECTABLE", "the card's memory is probably faulty"},
    {218, "CUDA_ERROR_INVALID_PTX", "the driver could not compile the kernel",
     Meaning::refused_ptx},
    {221, "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
     "the driver's libraries are probably incomplete; its PTX compiler is missing"},
    {222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "the driver is probably too old for the kernel",
     Meaning::refused_ptx},
    {223, "CUDA_ERROR_JIT_COMPILATION_DISABLED",
     "the environment probably switches the driver's PTX compiler off"},
    {702, "CUDA_ERROR_LAUNCH_TIMEOUT", "the display's watchdog ended the kernel"},
    {802, "CUDA_ERROR_SYSTEM_NOT_READY", "the fabric manager is probably not running"},
    {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
     "the driver's library and its kernel module differ; reboot after a driver upgrade"},
    {804, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
     "a cuda-compat library is probably on the library path, and this card does not support it"},
    {999, "CUDA_ERROR_UNKNOWN", "the nvidia-uvm kernel module is probably missing or stuck"},
});

KnownError look_up(int code) {
  const auto* found = std::ranges::find(k_known_errors, code, &KnownError::code);
  return found == k_known_errors.end() ? KnownError{code, "an unnamed error"} : *found;
}

}  // namespace

CudaError::CudaError(std::string_view call, int code, std::string_view name)
    : Error(
          fmt::format("{} returned {} ({})", call, name.empty() ? look_up(code).name : name, code),
          std::string(look_up(code).cause)),
      m_code(code) {}

bool CudaError::means_no_gpu() const {
  return look_up(m_code).meaning == Meaning::no_gpu;
}

bool CudaError::is_refused_ptx() const {
  return look_up(m_code).meaning == Meaning::refused_ptx;
}

}  // namespace provision::verify
