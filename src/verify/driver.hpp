#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>

#include "host/library.hpp"

// The few parts of CUDA's driver API that a probe needs, declared here so that building needs no
// toolkit.
namespace provision::verify {

using Device = int;
using DevicePointer = uint64_t;
using Handle = void*;  // A context, module, kernel or stream.

template <typename... Parameters>
struct Function {
  const char* symbol;
};

// Symbols without their _v2 exist too, and take 32-bit sizes and pointers.
inline constexpr Function<unsigned> k_init{"cuInit"};
inline constexpr Function<int*> k_get_version{"cuDriverGetVersion"};
inline constexpr Function<int*> k_count_devices{"cuDeviceGetCount"};
inline constexpr Function<Device*, int> k_get_device{"cuDeviceGet"};
inline constexpr Function<char*, int, Device> k_get_name{"cuDeviceGetName"};
inline constexpr Function<int*, int, Device> k_get_attribute{"cuDeviceGetAttribute"};
inline constexpr Function<Handle*, unsigned, Device> k_create_context{"cuCtxCreate_v2"};
inline constexpr Function<Handle> k_destroy_context{"cuCtxDestroy_v2"};
inline constexpr Function<Handle*, const void*, unsigned, int*, uintptr_t*> k_load_module{
    "cuModuleLoadDataEx"};
inline constexpr Function<Handle*, Handle, const char*> k_get_kernel{"cuModuleGetFunction"};
inline constexpr Function<DevicePointer*, size_t> k_allocate{"cuMemAlloc_v2"};
inline constexpr Function<DevicePointer, const void*, size_t> k_upload{"cuMemcpyHtoD_v2"};
inline constexpr Function<void*, DevicePointer, size_t> k_download{"cuMemcpyDtoH_v2"};
// The kernel, the grid's x, y and z, the block's, shared bytes, a stream, arguments and extras.
inline constexpr Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, Handle, void**, void**>
    k_launch{"cuLaunchKernel"};
inline constexpr Function<> k_synchronize{"cuCtxSynchronize"};

inline constexpr int k_attribute_major = 75;
inline constexpr int k_attribute_minor = 76;
inline constexpr int k_option_error_log = 5;
inline constexpr int k_option_error_log_size = 6;

class Driver {
 public:
  // Loads the driver's library, or throws an Error. `on_call` hears of each call before it is made.
  explicit Driver(std::function<void(std::string_view)> on_call);

  // Throws a CudaError if the call fails, and an Error if the library lacks it.
  template <typename... Parameters>
  void call(Function<Parameters...> function, std::type_identity_t<Parameters>... arguments) const {
    auto* entry = reinterpret_cast<int (*)(Parameters...)>(prepare(function.symbol));
    check(function.symbol, entry(arguments...));
  }

 private:
  [[nodiscard]] void* prepare(const char* symbol) const;
  void check(const char* symbol, int code) const;

  host::Library m_library;
  std::function<void(std::string_view)> m_on_call;
};

}  // namespace provision::verify
