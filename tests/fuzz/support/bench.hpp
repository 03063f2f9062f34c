#pragma once

#include "resources/context.hpp"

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
  explicit Bench(const resources::Machine& machine, Network network = {});

  [[nodiscard]] const resources::Services& services() const { return m_services; }

 private:
  resources::StateFolder m_state;
  resources::Workbench m_workbench;
  fetch::Downloader m_downloader;
  resources::Services m_services;
};

}  // namespace provision::fuzz
