#pragma once

#include "doctor/finding.hpp"
#include "engine/plan/plan.hpp"
#include "util/event.hpp"
#include "verify/check.hpp"
#include "verify/depth.hpp"

namespace provision {

class Workspace;

// Whoever has started a run: it shows what happens, and answers the one question.
class Frontend {
 public:
  virtual ~Frontend() = default;

  virtual void on(const Event& event) = 0;
  virtual void warn(const std::string& warning) = 0;
  // These are problems that the run can go on after.
  virtual void show_problems(const std::vector<Problem>& problems) = 0;

  // `is_repair` marks the plan that finishes what a killed run has left.
  virtual void show_plan(const Workspace& workspace, const Plan& plan, bool is_repair) = 0;
  // Throws an Error unless the plan may be carried out.
  virtual void confirm(const Workspace& workspace, const Plan& plan, bool is_repair) = 0;
  virtual void start_log(const Path& file) = 0;
  virtual void repair_has_ended() = 0;
  virtual void will_reboot() = 0;

  // It hears of each stage of verification as that ends, and then of the cause of a failure.
  virtual void show_stage(const std::vector<Check>& checks, verify::Depth depth, bool is_first) = 0;
  virtual void show_cause(const Check& cause, const std::vector<Finding>& findings) = 0;

  // Runs a chore that comes after the first change, when an error could no longer be a refusal.
  void warn_if_fails(const std::function<void()>& chore) {
    try {
      chore();
    } catch (const Failure& failure) {
      warn(failure.what());
    }
  }
};

}  // namespace provision
