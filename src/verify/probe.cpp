// The child's side of verification. With no argument it looks at the driver; with a GPU's number
// it runs the kernel there. After a failure it frees nothing, since the process is about to end.

#include <fmt/core.h>

#include <array>

#include "host/system.hpp"
#include "verify/cuda_error.hpp"
#include "verify/driver.hpp"
#include "verify/ptx.hpp"
#include "verify/report.hpp"
#include "verify/verify.hpp"
#include "verify/workload.hpp"

namespace provision::verify {
namespace {

using Reporter = std::function<void(Topic, std::string_view)>;

std::string explain(const Error& error) {
  const Problem& problem = error.problems().front();
  return problem.hint.empty() ? problem.message : problem.message + ": " + problem.hint;
}

std::string probe_driver(const Driver& driver, const Reporter& report) {
  int count = 0;
  try {
    driver.call(k_init, 0);
    driver.call(k_count_devices, &count);
  } catch (const CudaError& error) {
    throw Error((error.means_no_gpu() ? "no GPU was found: " : "") + explain(error));
  }
  if (count <= 0) {
    throw Error("no GPU was found: the driver loads, and lists no card");
  }
  int version = 0;
  driver.call(k_get_version, &version);
  report(Topic::gpu_count, std::to_string(count));
  const auto visible = host::environment_variable("CUDA_VISIBLE_DEVICES");
  return fmt::format("supports CUDA {}.{} and lists {}{}", version / 1000, version % 1000 / 10,
                     count_of(count, "GPU"),
                     visible ? " under CUDA_VISIBLE_DEVICES=" + *visible : "");
}

// Returns the compute capability: 86 for 8.6.
int identify(const Driver& driver, Device device, const Reporter& report) {
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  driver.call(k_get_name, name.data(), name.size() - 1, device);
  driver.call(k_get_attribute, &major, k_attribute_major, device);
  driver.call(k_get_attribute, &minor, k_attribute_minor, device);
  report(Topic::card, fmt::format("{}, compute capability {}.{}", name.data(), major, minor));
  return major * 10 + minor;
}

Handle load_module(const Driver& driver, int capability) {
  std::string first_refusal;
  for (const auto& ptx : ptx_candidates(capability)) {
    std::array<char, 2048> log{};
    std::array options{k_option_error_log, k_option_error_log_size};
    std::array<uintptr_t, 2> values{reinterpret_cast<uintptr_t>(log.data()), log.size() - 1};
    try {
      Handle module = nullptr;
      driver.call(k_load_module, &module, ptx.c_str(), options.size(), options.data(),
                  values.data());
      return module;
    } catch (const CudaError& error) {
      if (!error.is_refused_ptx()) {
        throw;
      }
      if (first_refusal.empty()) {
        const std::string said = join(split_words(log.data()), " ");
        first_refusal = explain(error) + (said.empty() ? "" : "; its compiler said: " + said);
      }
    }
  }
  throw Error(first_refusal);
}

DevicePointer upload(const Driver& driver, const Words& words) {
  DevicePointer memory = 0;
  driver.call(k_allocate, &memory, words.size() * sizeof(uint32_t));
  driver.call(k_upload, memory, words.data(), words.size() * sizeof(uint32_t));
  return memory;
}

Words launch(const Driver& driver, Handle module, const Workload& workload) {
  Handle kernel = nullptr;
  driver.call(k_get_kernel, &kernel, module, Workload::k_kernel_name);
  DevicePointer a = upload(driver, workload.a());
  DevicePointer b = upload(driver, workload.b());
  DevicePointer out = upload(driver, workload.poison());
  uint32_t count = Workload::k_count;
  std::array<void*, 4> arguments{&a, &b, &out, &count};
  driver.call(k_launch, kernel, Workload::k_blocks, 1, 1, Workload::k_block_size, 1, 1, 0, nullptr,
              arguments.data(), nullptr);
  driver.call(k_synchronize);
  Words output(workload.poison().size());
  driver.call(k_download, output.data(), out, output.size() * sizeof(uint32_t));
  return output;
}

std::string probe_gpu(const Driver& driver, int index, const Reporter& report) {
  Device device = 0;
  driver.call(k_init, 0);
  driver.call(k_get_device, &device, index);
  const int capability = identify(driver, device, report);
  Handle context = nullptr;
  driver.call(k_create_context, &context, 0, device);
  const Workload workload(index);
  const Words output = launch(driver, load_module(driver, capability), workload);
  if (const auto fault = workload.find_fault(output)) {
    throw Error(*fault);
  }
  driver.call(k_destroy_context, context);  // With its module and memory.
  return fmt::format("a kernel ran, and all {} of its results equal the CPU's", Workload::k_count);
}

std::optional<int> gpu_index(const Strings& arguments) {
  if (arguments.empty()) {
    return std::nullopt;
  }
  const auto index = parse_number(arguments[0]);
  if (arguments.size() > 1 || !index || *index > INT32_MAX) {
    throw Error(fmt::format("'{}' is not the number of a GPU", join(arguments, " ")));
  }
  return static_cast<int>(*index);
}

}  // namespace

void run_probe(const std::vector<std::string>& arguments,
               const std::function<void(const std::string&)>& report) {
  const Reporter tell = [&](Topic topic, std::string_view text) {
    report(report_line(topic, text));
  };
  try {
    const auto index = gpu_index(arguments);
    const Driver driver([&](std::string_view symbol) { tell(Topic::call, symbol); });
    tell(Topic::pass, index ? probe_gpu(driver, *index, tell) : probe_driver(driver, tell));
  } catch (const Error& error) {
    tell(Topic::fail, explain(error));
  }
}

}  // namespace provision::verify
