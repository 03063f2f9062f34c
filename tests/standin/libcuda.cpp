// A stand-in for NVIDIA's driver. It reads the PTX's header and entry, and runs the kernel's own
// source on the CPU. Variables that start with STANDIN_CUDA_ steer it:
//
//   DEVICES        how many cards (1)
//   CAPABILITY     their compute capability (86)
//   OLDEST_TARGET  PTX for an older target is refused (0)
//   FAULT          hang, crash, exit or an error code; at a launch also wrong, idle or overrun
//   FAULT_CALL     the function that has the fault (cuLaunchKernel)
//   FAULT_DEVICE   the card that has it (all)

#include <sys/resource.h>

#include <bit>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): CUDA chose these names.
namespace {
struct Dimensions {
  unsigned x = 0;
};
Dimensions blockIdx;
Dimensions blockDim;
Dimensions threadIdx;
}  // namespace
// NOLINTEND(readability-identifier-naming)

#include "verify/kernels.cu"

namespace {

constexpr int k_invalid_value = 1;
constexpr int k_not_initialized = 3;
constexpr int k_no_device = 100;
constexpr int k_invalid_device = 101;
constexpr int k_invalid_context = 201;
constexpr int k_no_binary = 209;
constexpr int k_invalid_ptx = 218;
constexpr int k_not_found = 500;
constexpr int k_illegal_address = 700;

enum class Stage { loaded, initialized, in_context };

Stage g_stage = Stage::loaded;
int g_device = -1;
std::string g_ptx;
std::map<uint64_t, std::vector<unsigned>> g_memory;  // By device address, which is not the host's.

std::string setting(const std::string& name, const std::string& otherwise) {
  const char* value = std::getenv(("STANDIN_CUDA_" + name).c_str());
  return value != nullptr ? value : otherwise;
}

int device_count() {
  return std::stoi(setting("DEVICES", "1"));
}
int capability() {
  return std::stoi(setting("CAPABILITY", "86"));
}

std::string fault_in(const std::string& call) {
  const std::string device = std::to_string(g_device);
  const bool applies =
      setting("FAULT_CALL", "cuLaunchKernel") == call && setting("FAULT_DEVICE", device) == device;
  return applies ? setting("FAULT", "") : "";
}

// Does the work of a call, unless it comes too early or has a fault.
template <typename Work>
int serve(const std::string& call, Stage needed, Work work) {
  const std::string fault = fault_in(call);
  if (fault == "hang") {
    std::this_thread::sleep_for(std::chrono::minutes(10));
  } else if (fault == "crash") {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    std::raise(SIGSEGV);
  } else if (fault == "exit") {
    std::exit(0);
  } else if (fault.find_first_of("123456789") == 0) {
    return std::stoi(fault);
  }
  if (g_stage < needed) {
    return g_stage == Stage::loaded ? k_not_initialized : k_invalid_context;
  }
  return work();
}

template <typename Value>
int give(Value* place, Value value) {
  *place = value;
  return 0;
}

// Null unless `bytes` fit into an allocation.
unsigned* memory_at(uint64_t address, size_t bytes) {
  const auto found = g_memory.find(address);
  const bool fits = found != g_memory.end() && bytes <= found->second.size() * sizeof(unsigned);
  return fits ? found->second.data() : nullptr;
}

int copy(void* to, const void* from, size_t bytes) {
  if (to == nullptr || from == nullptr) {
    return k_invalid_value;
  }
  std::memcpy(to, from, bytes);
  return 0;
}

void write_log(const std::string& text, unsigned count, const int* options, void** values) {
  std::map<int, void*> given;
  for (unsigned i = 0; i < count; ++i) {
    given[options[i]] = values[i];
  }
  std::snprintf(static_cast<char*>(given[5]), std::bit_cast<size_t>(given[6]), "%s", text.c_str());
}

int run_kernel(unsigned blocks, unsigned threads, void** arguments) {
  const unsigned count = *static_cast<unsigned*>(arguments[3]);
  const auto buffer = [&](size_t index, size_t words) {
    return memory_at(*static_cast<uint64_t*>(arguments[index]), words * sizeof(unsigned));
  };
  const std::string fault = fault_in("cuLaunchKernel");
  const unsigned* a = buffer(0, count);
  const unsigned* b = buffer(1, count);
  unsigned* out = buffer(2, fault == "overrun" ? count + 1 : count);
  if (a == nullptr || b == nullptr || out == nullptr) {
    return k_illegal_address;
  }
  blockDim.x = threads;
  for (blockIdx.x = 0; blockIdx.x < blocks && fault != "idle"; ++blockIdx.x) {
    for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
      provision_mix(a, b, out, count);
    }
  }
  if (fault == "wrong" || fault == "overrun") {
    out[fault == "wrong" ? count - 1 : count] ^= 1U;
  }
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA chose these names.
extern "C" {

// It knows few codes, like a driver that is older than the rest.
int cuGetErrorName(int code, const char** name) {
  *name = code == k_illegal_address ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return *name != nullptr ? 0 : k_invalid_value;
}

int cuDriverGetVersion(int* version) {
  return serve(__func__, Stage::loaded, [&] { return give(version, 12020); });
}

int cuInit(unsigned /*flags*/) {
  return serve(__func__, Stage::loaded, [] {
    return device_count() == 0 ? k_no_device : give(&g_stage, Stage::initialized);
  });
}

int cuDeviceGetCount(int* count) {
  return serve(__func__, Stage::initialized, [&] { return give(count, device_count()); });
}

int cuDeviceGet(int* device, int index) {
  g_device = index;
  return serve(__func__, Stage::initialized,
               [&] { return index < device_count() ? give(device, index) : k_invalid_device; });
}

int cuDeviceGetName(char* name, int size, int device) {
  return serve(__func__, Stage::initialized, [&] {
    std::snprintf(name, size, "Stand-in card %d", device);
    return 0;
  });
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  return serve(__func__, Stage::initialized, [&] {
    if (attribute != 75 && attribute != 76) {
      return k_invalid_value;
    }
    return give(value, attribute == 75 ? capability() / 10 : capability() % 10);
  });
}

int cuCtxCreate_v2(void** context, unsigned /*flags*/, int device) {
  g_device = device;
  return serve(__func__, Stage::initialized, [&] {
    g_stage = Stage::in_context;
    return give<void*>(context, &g_stage);
  });
}

int cuCtxDestroy_v2(void* context) {
  return serve(__func__, Stage::in_context, [&] {
    return context == &g_stage ? give(&g_stage, Stage::initialized) : k_invalid_context;
  });
}

int cuModuleLoadDataEx(void** module, const void* image, unsigned count, int* options,
                       void** values) {
  return serve(__func__, Stage::in_context, [&] {
    g_ptx = static_cast<const char*>(image);
    const std::string mark = "\n.target sm_";
    const size_t at = g_ptx.find(mark);
    const int target = at == std::string::npos ? -1 : std::stoi(g_ptx.substr(at + mark.size()));
    if (target < std::stoi(setting("OLDEST_TARGET", "0"))) {
      write_log("target " + std::to_string(target) + "\nis too old\n", count, options, values);
      return k_invalid_ptx;
    }
    return target > capability() ? k_no_binary : give<void*>(module, &g_ptx);
  });
}

int cuModuleGetFunction(void** kernel, void* module, const char* name) {
  return serve(__func__, Stage::in_context, [&] {
    const bool is_declared =
        module == &g_ptx && g_ptx.find(std::string(".entry ") + name + "(") != std::string::npos;
    return is_declared && std::strcmp(name, "provision_mix") == 0 ? give<void*>(kernel, &blockIdx)
                                                                  : k_not_found;
  });
}

int cuMemAlloc_v2(uint64_t* address, size_t bytes) {
  return serve(__func__, Stage::in_context, [&] {
    *address = uint64_t{g_memory.size() + 1} << 40U;
    g_memory[*address].resize(bytes / sizeof(unsigned));
    return 0;
  });
}

int cuMemcpyHtoD_v2(uint64_t to, const void* from, size_t bytes) {
  return serve(__func__, Stage::in_context,
               [&] { return copy(memory_at(to, bytes), from, bytes); });
}

int cuMemcpyDtoH_v2(void* to, uint64_t from, size_t bytes) {
  return serve(__func__, Stage::in_context,
               [&] { return copy(to, memory_at(from, bytes), bytes); });
}

int cuLaunchKernel(void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned /*shared*/,
                   void* /*stream*/, void** arguments, void** /*extra*/) {
  return serve(__func__, Stage::in_context, [&] {
    const bool is_valid =
        kernel == &blockIdx && block_x <= 1024 && grid_y * grid_z * block_y * block_z == 1;
    return is_valid ? run_kernel(grid_x, block_x, arguments) : k_invalid_value;
  });
}

int cuCtxSynchronize() {
  return serve(__func__, Stage::in_context, [] { return 0; });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
