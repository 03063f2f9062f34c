// These cases cover which steps the executor takes, in what order, and when it stops.

#include "engine/posix/engine_fixture.hpp"
#include "engine/run/runs.hpp"

namespace provision {
namespace {

using enum StepStatus;
using Executor = EngineTest;

TEST_F(Executor, TakesOnlyTheStepsThatAreNeeded) {
  g_board.on = {"b"};
  EXPECT_EQ(apply("r", switches({"a", "b"})).statuses, (std::vector{done, unchanged}));
  EXPECT_EQ(g_board.history, Strings{"+a"});
}

TEST_F(Executor, AStepFailsUnlessItsGoalIsMetAfterwards) {
  g_board.before_flip = [](const std::string& name) { return name != "b"; };
  EXPECT_EQ(apply("r", switches({"a", "b", "c"})).statuses, (std::vector{done, failed, not_run}));
  EXPECT_EQ(read_runs(state).at(0).outcome, "failed");
}

TEST_F(Executor, AnInterruptIsNoReasonToTryAnotherWay) {
  g_board.before_flip = [](const std::string& /*name*/) {
    best_effort([] { throw Interrupted("interrupted"); });
    return true;
  };
  EXPECT_EQ(apply("r", switches({"a", "b"})).statuses, (std::vector{failed, not_run}));
  EXPECT_EQ(g_board.history, Strings{});
}

TEST_F(Executor, AFolderHasItsOwnerBeforeAFileGoesIntoIt) {
  apply("r", goals({file_with("/srv/app/key", "k"),
                    MakeFolder{Path("/srv/app"), {k_private_folder_mode, "alice"}}}));
  EXPECT_EQ(journaled(state), (Strings{"/srv/app", "/srv/app/key"}));
  EXPECT_EQ(read_runs(state).at(0).steps.at(0).origin->id, "/srv/app");
  EXPECT_EQ(snapshot().at("/srv/app"), "0700 1000:0 ");
}

TEST_F(Executor, ACommandSeesTheFileThatItComesAfter) {
  std::optional<std::string> seen;
  runner.programs["setup"] = [&](const host::Launch& /*launch*/) {
    seen = read("/etc/app.conf");
    put("/srv/done", "");
    return CommandResult{};
  };
  Goals recipe = joined({}, std::make_unique<ProgramGoal>("setup", "/srv/done"));
  recipe[0]->after = {Value::of("/etc/app.conf")};
  apply("r", joined(std::move(recipe), goal(file_with("/etc/app.conf", "new"))));
  EXPECT_EQ(seen, "new");
}

TEST_F(Executor, NothingRunsAfterACommandThatFails) {
  runner.programs["setup"] = [](const host::Launch& /*launch*/) {
    return CommandResult{.exit_code = 3, .err = "no licence\n"};
  };
  Goals recipe = joined({}, std::make_unique<ProgramGoal>("setup", "/srv/done"));
  const Report report = apply("r", joined(std::move(recipe), goal(file_with("/etc/later", ""))));
  EXPECT_EQ(report.statuses, (std::vector{failed, not_run}));
  EXPECT_EQ(report.failure.at(0).message, "setup failed with exit code 3");
  EXPECT_EQ(report.failure.at(0).details, Strings{"no licence"});
  EXPECT_EQ(read("/etc/later"), std::nullopt);
}

TEST_F(Executor, AValidatorSeesTheNewContentBeforeTheFileChanges) {
  put("/etc/app.conf", "old");
  runner.programs["check"] = [&](const host::Launch& launch) {
    return CommandResult{files.read(Path(launch.command.arguments.at(1))) == "good" ? 0 : 1};
  };
  const auto recipe = [&](const std::string& text) {
    return goals({WriteFile{Path("/etc/app.conf"), text, {}, {"check", "%s"}}});
  };
  EXPECT_EQ(apply("r", recipe("bad")).statuses, std::vector{failed});
  EXPECT_EQ(read("/etc/app.conf"), "old");
  EXPECT_EQ(apply("r", recipe("good")).statuses, std::vector{done});
}

TEST_F(Executor, AFileThatChangedAfterThePlanIsLeftAlone) {
  put("/etc/app.conf", "old");
  g_board.before_flip = [&](const std::string& /*name*/) {
    put("/etc/app.conf", "edited meanwhile");
    return true;
  };
  const Report report = apply("r", joined(switches({"a"}), goal(file_with("/etc/app.conf", ""))));
  EXPECT_EQ(report.statuses, (std::vector{done, failed}));
  EXPECT_EQ(read("/etc/app.conf"), "edited meanwhile");
}

TEST_F(Executor, TheUserOwnsWhatIsMadeInTheirHome) {
  apply("r", goals({file_with("/home/alice/tool/settings", "x")}));
  EXPECT_EQ(snapshot().at("/home/alice/tool"), "0755 1000:1000 ");
  EXPECT_EQ(snapshot().at("/home/alice/tool/settings"), "0644 1000:1000 x");
}

TEST_F(Executor, OnlyOneRunHoldsTheLock) {
  RunLock first(state);
  first.require();
  EXPECT_THAT([&] { RunLock(state).require(); }, is_refused_with("another run holds the lock"));
}

}  // namespace
}  // namespace provision
