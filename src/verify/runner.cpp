#include "verify/runner.hpp"

#include <thread>

#include "util/error.hpp"

namespace provision::verify {

Report run_job(Job job) {
  Command& command = job.launch.command;
  // The cards are numbered as nvidia-smi does it, unless that would change which ones the user
  // chose.
  if (!command.environment.contains("CUDA_VISIBLE_DEVICES")) {
    command.environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  }
  const auto failure = [&](const std::string& detail) {
    return Report{{{job.id, CheckStatus::fail, detail}}};
  };
  try {
    if (!host::interrupted()) {
      const CommandResult result = host::run(job.launch);
      if (!host::interrupted()) {
        return read_report(job.id, result, command.time_limit);
      }
    }
    return failure("interrupted");
  } catch (const std::exception& error) {
    return failure(error.what());
  }
}

std::vector<Report> run_jobs(const std::vector<Job>& jobs) {
  std::vector<Report> reports(jobs.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs.size());
    for (size_t i = 0; i < jobs.size(); ++i) {
      threads.emplace_back([&, i] { reports[i] = run_job(jobs[i]); });
    }
  }
  return reports;
}

}  // namespace provision::verify
