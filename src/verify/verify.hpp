#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "model/check.hpp"

namespace provision::verify {

// The hidden command under which this program is its own probe.
inline constexpr std::string_view k_probe_command = "__probe";

// Launches a kernel on each GPU and compares its answer with the CPU's. The driver is loaded in a
// child process, so one that hangs or crashes is a failed check. No GPU is a failed check too.
std::vector<Check> verify_gpus(std::chrono::seconds time_limit);

// The child's side: `arguments` follow k_probe_command. It reports, line by line, to `report`.
void run_probe(const std::vector<std::string>& arguments,
               const std::function<void(const std::string&)>& report);

}  // namespace provision::verify
