#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "model/check.hpp"
#include "model/command.hpp"

// What a probe tells its parent. It reports as it goes, so that a hang or a crash can be placed.
namespace provision::verify {

enum class Topic {
  call,  // The driver's function that comes next.
  card,  // Its name and compute capability.
  gpu_count,
  pass,
  fail,
};

std::string report_line(Topic topic, std::string_view text);

struct Finding {
  Check check;
  size_t gpu_count = 0;
};

// A pass needs both the probe's word for it and a clean end.
Finding read_report(std::string id, const CommandResult& result, std::chrono::seconds time_limit);

}  // namespace provision::verify
