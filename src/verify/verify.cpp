#include "verify/verify.hpp"

#include "base/error.hpp"
#include "host/process.hpp"
#include "host/system.hpp"
#include "verify/report.hpp"

namespace provision::verify {
namespace {

Command probe_command(const Strings& arguments, std::chrono::seconds time_limit) {
  Command command{.arguments = {host::own_executable().str(), std::string(k_probe_command)},
                  .time_limit = time_limit};
  append(command.arguments, arguments);
  // The driver then really compiles the kernel, and writes nothing to ~/.nv.
  command.environment["CUDA_CACHE_DISABLE"] = "1";
  // Numbers the cards as nvidia-smi does, unless that would change which ones the user chose.
  if (!host::environment_variable("CUDA_VISIBLE_DEVICES")) {
    command.environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  }
  return command;
}

Finding probe(const std::string& id, const Strings& arguments, std::chrono::seconds time_limit) {
  try {
    if (!host::interrupted()) {
      const auto result = host::run({.command = probe_command(arguments, time_limit)});
      if (!host::interrupted()) {
        return read_report(id, result, time_limit);
      }
    }
    return {{id, CheckStatus::fail, "interrupted"}};
  } catch (const Error& error) {
    return {{id, CheckStatus::fail, std::string("the probe could not run: ") + error.what()}};
  }
}

}  // namespace

std::vector<Check> verify_gpus(std::chrono::seconds time_limit) {
  const Finding driver = probe("driver", {}, time_limit);
  std::vector<Check> checks{driver.check};
  // A process for each GPU, so that one bad card cannot take the others' results with it.
  for (size_t i = 0; i < driver.gpu_count; ++i) {
    const std::string index = std::to_string(i);
    checks.push_back(probe("gpu" + index, {index}, time_limit).check);
  }
  return checks;
}

}  // namespace provision::verify
