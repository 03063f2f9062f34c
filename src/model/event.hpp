#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>

namespace provision {

struct StepStarted {
  size_t number = 0;  // Among the steps that change something, from 1.
  size_t total = 0;
  std::string title;
};

// What is going on, for whoever waits: "solving with apt", "waiting for dpkg's lock".
struct Notice {
  std::string text;
};

// For the log only.
struct Trace {
  std::string text;
};

// A line from a program that a step runs.
struct Output {
  std::string line;
};

struct DownloadProgress {
  std::string name;
  uint64_t received = 0;
  std::optional<uint64_t> total;
  bool finished = false;
};

using Event = std::variant<StepStarted, Notice, Trace, Output, DownloadProgress>;
using EventSink = std::function<void(const Event&)>;

}  // namespace provision
