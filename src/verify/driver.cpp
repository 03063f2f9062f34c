#include "verify/driver.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "verify/cuda_error.hpp"

namespace provision::verify {
namespace {

Strings library_names() {
#ifdef _WIN32
  return {"nvcuda.dll"};
#else
  // Never libcuda.so, which may be the toolkit's stub. WSL's folder is not always in the loader's
  // cache.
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
  throw Error(
      fmt::format("no GPU driver was found ({})", reasons.front()),
      "install NVIDIA's driver (under WSL, in Windows), or pass the GPU into this container");
}

}  // namespace

Driver::Driver(std::function<void(std::string_view)> on_call)
    : m_library(load_library()), m_on_call(std::move(on_call)) {}

void* Driver::prepare(const char* symbol) const {
  void* entry = m_library.find(symbol);
  if (entry == nullptr) {
    throw Error(fmt::format("the driver's library has no {}", symbol),
                "another library of that name probably comes first on the library path");
  }
  m_on_call(symbol);
  return entry;
}

void Driver::check(const char* symbol, int code) const {
  if (code == 0) {
    return;
  }
  auto* get_name = reinterpret_cast<int (*)(int, const char**)>(m_library.find("cuGetErrorName"));
  const char* name = nullptr;
  const bool is_named = get_name != nullptr && get_name(code, &name) == 0 && name != nullptr;
  throw CudaError(symbol, code, is_named ? name : "");
}

}  // namespace provision::verify
