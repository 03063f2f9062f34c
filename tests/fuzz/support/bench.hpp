#pragma once

#include "engine/context.hpp"

namespace provision::fuzz {

// No target starts a program. Those that it asks for give these answers in turn, on both streams,
// and then succeed in silence.
struct Answer {
  int exit_code = 0;
  std::string text;
};

void set_answers(std::vector<Answer> answers);

// What planning needs: offline, and with its state and cache in scratch().
class Bench {
 public:
  explicit Bench(const Machine& machine, Network network = {});

  [[nodiscard]] const Services& services() const { return m_services; }

 private:
  StateFolder m_state;
  ToolEnvironment m_tools;
  fetch::Downloader m_downloader;
  Services m_services;
};

}  // namespace provision::fuzz
