#pragma once

#include "verify/runner.hpp"
#include "verify/verify.hpp"

// The parent's side of each stage.
namespace provision::verify {

// What the kernels' stage found out about the GPUs.
struct Cards {
  size_t count = 0;
  size_t busy = 0;
  Strings working;  // Their numbers.
};

// What the Python in use has installed.
struct PythonSurvey {
  std::string program;  // Empty if there is none.
  Strings frameworks;
  Strings library_folders;  // Those that wheels brought.
  Checks trouble;
};

// This program as a probe.
Job probe_job(const std::string& id, const Strings& arguments,
              const host::UserEnvironment& environment, std::chrono::seconds time_limit);

// The kernel module, the device nodes and the versions, beside what the driver's probe reported.
Checks driver_checks(const Report& probe, const Request& request);
// Each card of the PCI bus, against those that the driver's probe listed.
std::vector<host::CountedCard> count_cards(const Report& probe, const Request& request);
Checks card_count_checks(const Report& probe, const Request& request);
// Fails the check `deviceN.peers` of each GPU that does not reach another behind an NVSwitch.
void require_switched_peers(Checks& devices, const Report& probe, const Request& request);
// Returns the frameworks that the recipe has, or none without a recipe.
stack::Frameworks expected_frameworks(const Request& request);
PythonSurvey survey_python(const Request& request);
Checks library_checks(const Request& request, const PythonSurvey& python, const Cards& cards);
Checks framework_checks(const Request& request, const PythonSurvey& python, const Cards& cards);
Checks jupyter_checks(const Request& request, const PythonSurvey& python, const Cards& cards);

}  // namespace provision::verify
