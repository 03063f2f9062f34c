#pragma once

#include "host/process.hpp"
#include "verify/report.hpp"

namespace provision::verify {

struct Job {
  std::string id;  // The check with this id fails if the probe reports none.
  host::Launch launch;
};

// A probe that cannot start, or is interrupted, is a failed check too.
Report run_job(Job job);
// The jobs run at once, so that a card that hangs holds up no other.
std::vector<Report> run_jobs(const std::vector<Job>& jobs);

}  // namespace provision::verify
