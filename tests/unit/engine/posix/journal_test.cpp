// These cases cut a run short at each of its writes, and look at what the next run finds.

#include "engine/posix/engine_fixture.hpp"

namespace provision {
namespace {

// It has each sort of change to a file, on a machine that has what those replace.
class SampleMachine : public FakeMachine {
 public:
  SampleMachine() {
    put("/etc/replaced", "old", {Mode{0640}, 0, 1000});
    put("/etc/removed", "doomed");
    put("/etc/twin", "a long old text");
    files.make_hard_link(Path("/srv/twin"), Path("/etc/twin"));
    put("/home/alice/profile", "her line\n");
    drive.sync_all();
  }

  Report apply_sample() {
    return apply("r", goals({MakeFolder{Path("/srv/app"), {Mode{0750}, "alice"}},
                             file_with("/srv/app/made", "made"), file_with("/etc/replaced", "new"),
                             RemovePath{Path("/etc/removed")},
                             MakeLink{Path("/srv/current"), "app"}, file_with("/etc/twin", "short"),
                             WriteFile{Path("/home/alice/profile"), BlockEdits{{{"b", "x\n"}}}}}));
  }

  [[nodiscard]] bool is_undone() const { return read_runs(state).front().undone_by != 0; }
};

class EachWrite : public testing::TestWithParam<Fault> {
 protected:
  using Action = std::function<void(SampleMachine&)>;

  // For each write of `work`, a copy of `start` fails at that write, restarts and is checked.
  static void cut(const SampleMachine& start, const Action& work, const Action& check) {
    for (size_t write = 1; !HasFailure(); ++write) {
      SCOPED_TRACE("the fault came at write " + std::to_string(write));
      SampleMachine sample;
      sample.drive = start.drive;
      sample.drive.fail_at(write, GetParam());
      const bool has_ended = succeeds([&] { work(sample); });
      if (!sample.drive.has_failed()) {
        EXPECT_TRUE(has_ended);
        EXPECT_GT(write, 1U);
        return;
      }
      sample.drive.restart();
      EXPECT_NO_THROW(check(sample));
    }
  }

  void SetUp() override { ASSERT_TRUE(applied.apply_sample().failure.empty()); }

  SampleMachine untouched;
  SampleMachine applied;
};

INSTANTIATE_TEST_SUITE_P(Faults, EachWrite,
                         testing::Values(Fault::full_disk, Fault::kill, Fault::power_cut,
                                         Fault::late_power_cut));

// Temporary files are left out, since the journal does not name them.
Strings paths_that_differ(const Snapshot& one, const Snapshot& other) {
  Snapshot differences;
  std::ranges::set_symmetric_difference(one, other, std::inserter(differences, differences.end()));
  Strings paths;
  for (const auto& [path, description] : differences) {
    // The journal knows a file with two names by the one that the recipe gives.
    if (!contains(path, host::k_temporary_prefix) && path != "/srv/twin") {
      paths.push_back(path);
    }
  }
  return paths;
}

void expect_each_change_on_record(const SampleMachine& sample, const SampleMachine& untouched) {
  const Strings recorded = journaled(sample.state);
  for (const auto& path : paths_that_differ(untouched.snapshot(), sample.snapshot())) {
    EXPECT_THAT(recorded, testing::Contains(path));
    if (const auto old = untouched.read(path.c_str())) {
      EXPECT_EQ(sample.files.read(sample.state.backup_file(Sha256::of(*old))), old);
    }
  }
}

TEST_P(EachWrite, TheNextApplyFinishesTheWork) {
  const Strings owned = applied.leftovers("r");
  cut(untouched, &SampleMachine::apply_sample, [&](SampleMachine& sample) {
    EXPECT_TRUE(sample.apply_sample().failure.empty());
    EXPECT_EQ(sample.snapshot(), applied.snapshot());
    EXPECT_THAT(sample.leftovers("r"), testing::UnorderedElementsAreArray(owned));
  });
}

TEST_P(EachWrite, EachChangeIsOnRecordSoThatUndoTakesItBack) {
  cut(untouched, &SampleMachine::apply_sample, [&](SampleMachine& sample) {
    expect_each_change_on_record(sample, untouched);
    if (!read_runs(sample.state).empty()) {
      EXPECT_TRUE(sample.undo().failure.empty());
    }
    EXPECT_EQ(sample.snapshot(), untouched.snapshot());
  });
}

TEST_P(EachWrite, TheNextUndoFinishesHalfAnUndo) {
  cut(
      applied, [](SampleMachine& sample) { sample.undo(); },
      [&](SampleMachine& sample) {
        if (!sample.is_undone()) {
          EXPECT_TRUE(sample.undo().failure.empty());
        }
        EXPECT_EQ(sample.snapshot(), untouched.snapshot());
      });
}

using JournalTest = EngineTest;

TEST_F(JournalTest, AnEffectOfAnySubjectIsDurableBeforeItHappens) {
  g_board.before_flip = [&](const std::string& /*name*/) {
    drive.fail_now(Fault::power_cut);
    return true;
  };
  best_effort([&] { apply("r", switches({"a"})); });
  drive.restart();
  EXPECT_EQ(journaled(state), Strings{"a"});
}

TEST_F(JournalTest, OnlyTheStepThatWasKilledIsRepaired) {
  g_board.before_flip = [&](const std::string& name) {
    if (name == "b") {
      drive.fail_now(Fault::kill);
    }
    return true;
  };
  best_effort([&] { apply("r", switches({"a", "b"})); });
  drive.restart();
  apply("r", switches({"a", "b"}));
  const provision::Run repair = read_runs(state).at(1);
  EXPECT_EQ(repair.command, k_repair);
  ASSERT_EQ(repair.steps.size(), 1U);
  EXPECT_EQ(repair.steps[0].origin->title, "what is left of b");
}

TEST_F(JournalTest, ACommandIsMarkedAsUnfinishedUntilItEnds) {
  const auto recipe = [] {
    return joined({}, std::make_unique<ProgramGoal>("setup", "/srv/done"));
  };
  runner.programs["setup"] = [&](const host::Launch& /*launch*/) {
    drive.fail_now(Fault::power_cut);
    return CommandResult{};
  };
  best_effort([&] { apply("r", recipe()); });
  drive.restart();
  EXPECT_TRUE(state.is_unfinished("setup"));

  runner.programs["setup"] = program_that_makes(*this, "/srv/done");
  apply("r", recipe());
  EXPECT_FALSE(state.is_unfinished("setup"));
}

TEST_F(JournalTest, AFinishedRunSurvivesAPowerCut) {
  apply("r", goals({MakeLink{Path("/srv/current"), "app"}}));
  drive.fail_now(Fault::power_cut);
  drive.restart();
  EXPECT_EQ(read_runs(state).at(0).outcome, "changed");
}

}  // namespace
}  // namespace provision
