#pragma once

#include "engine/commands.hpp"
#include "engine/posix/fake_machine.hpp"
#include "engine/switches.hpp"

namespace provision {

// NOLINTNEXTLINE(*-multiple-inheritance): each case reads as a script for one machine.
class EngineTest : public testing::Test, public FakeMachine {
 protected:
  EngineTest() { g_board = {}; }
};

// It runs a program until that has made a file.
class ProgramGoal final : public Goal {
 public:
  ProgramGoal(const std::string& program, const char* creates, Effects effects = {})
      : m_run{.command = {{program}}, .guard = {Path(creates)}, .effects = std::move(effects)} {
    outline.id = outline.title = program;
    outline.kind = "command";
    outline.resources = {program};
  }

  void plan(Step& step, Context& context) const override {
    if (!is_guarded(m_run, step.user, context.files(step.user), context.tools)) {
      step.found(Action::run, m_run.guard.creates->str() + " is missing");
      step.reversible = !m_run.effects.empty();
      step.operations.emplace_back(m_run);
    }
  }

 private:
  RunCommand m_run;
};

inline Goals joined(Goals goals, std::unique_ptr<Goal> last) {
  goals.push_back(std::move(last));
  return goals;
}

inline FakeRunner::Program program_that_makes(const FakeMachine& machine, const char* path) {
  return [&machine, path](const host::Launch& /*launch*/) {
    machine.put(path, "");
    return CommandResult{};
  };
}

}  // namespace provision
