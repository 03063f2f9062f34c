#pragma once

#include "doctor/diagnose.hpp"
#include "engine/plan/plan.hpp"
#include "util/event.hpp"
#include "verify/report.hpp"

namespace provision {

class Workspace;

// A Frontend shows the user what a run does, and asks for consent.
class Frontend {
 public:
  virtual ~Frontend() = default;

  virtual void on(const Event& event) = 0;
  virtual void warn(const std::string& warning) = 0;
  // The run can continue after these problems.
  virtual void show_problems(const std::vector<Problem>& problems) = 0;

  // `is_repair` marks the plan that finishes what a killed run has left.
  virtual void show_plan(const Workspace& workspace, const Plan& plan, bool is_repair) = 0;
  // Throws an Error unless the plan may be carried out.
  virtual void confirm(const Workspace& workspace, const Plan& plan, bool is_repair) = 0;
  virtual void start_log(const Path& file) = 0;
  virtual void repair_has_ended() = 0;
  virtual void will_reboot() = 0;

  // These are called as each stage of verification ends, and then with the cause of a failure.
  virtual void show_stage(const std::vector<Check>& checks, verify::Depth depth, bool is_first) = 0;
  virtual void show_cause(const Check& cause, const std::vector<Finding>& findings) = 0;

  // Turns a failure into a warning. It is for chores that come after the first change, when it is
  // too late to refuse the run.
  void warn_if_fails(const std::function<void()>& chore) {
    try {
      chore();
    } catch (const Failure& failure) {
      warn(failure.what());
    }
  }
};

}  // namespace provision
