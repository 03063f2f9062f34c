#include "gpu/nvidia/driver.hpp"

#include <fmt/core.h>

#include "gpu/nvidia/cuda_error.hpp"

namespace provision::verify {
namespace {

Strings library_names() {
#ifdef _WIN32
  return {"nvcuda.dll"};
#else
  // libcuda.so is never tried, since it may be the toolkit's stub. WSL's folder is not always in
  // the loader's cache.
  return {"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"};
#endif
}

host::Library load_library() {
  Strings reasons;
  for (const auto& name : library_names()) {
    try {
      return host::Library(name);
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
    }
  }
  throw Error(fmt::format("no GPU driver was found: {}", reasons.front()));
}

}  // namespace

Driver::Driver(Reporter& reporter) : Api(load_library(), reporter) {}

Device Driver::device(int number) const {
  Device found = 0;
  call(k_init, 0);
  call(k_get_device, &found, number);
  return found;
}

int Driver::attribute(Attribute attribute, Device device) const {
  int value = 0;
  call(k_get_attribute, &value, static_cast<int>(attribute), device);
  return value;
}

double Driver::rated_bandwidth(Device device) const {
  // Memory moves data twice a cycle.
  return 2 * 1e3 * attribute(Attribute::memory_clock_khz, device) *
         attribute(Attribute::memory_bus_bits, device) / 8;
}

void Driver::fail(const char* symbol, int code) const {
  auto* get_name = reinterpret_cast<int (*)(int, const char**)>(library().find("cuGetErrorName"));
  const char* name = nullptr;
  const bool is_named = get_name != nullptr && get_name(code, &name) == 0 && name != nullptr;
  throw CudaError(symbol, code, is_named ? name : "");
}

}  // namespace provision::verify
