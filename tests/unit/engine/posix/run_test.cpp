// The executor, the journal, the ledger and undo. Only the state folder is on the disk.

#include "engine/run/executor.hpp"
#include "engine/switches.hpp"
#include "support/scratch_folder.hpp"

namespace provision {
namespace {

using enum StepStatus;

void ignore(const Event& /*event*/) {}

Strings names_in(const Effects& effects) {
  Strings names;
  std::ranges::transform(effects, std::back_inserter(names), &Effect::name);
  return names;
}

class Engine : public testing::Test {
 protected:
  Engine() { g_board = {}; }

  Report run(const Goals& goals, RunHeader header) {
    for (const auto& goal : goals) {
      goal->outline.user = m_machine.self;
    }
    const Plan plan = make_plan(goals, m_services, Depth::solve);
    header.number = m_ledger.through + 1;
    Journal journal(m_state, header, m_machine, [](const Step&, Moment) {});
    const Report report = execute(plan, goals, m_services, journal, {}, {});
    m_ledger.add(read_runs(m_state, m_ledger.through));
    return report;
  }

  Report apply(const std::string& recipe, const Strings& names) {
    const Report report = run(switches(names), {.command = "apply", .recipe = recipe});
    share(m_ledger, recipe, wanted(names), m_ledger.through);
    return report;
  }

  void undo(RunNumber number) {
    const provision::Run past = run_numbered(read_runs(m_state), number);
    Effects effects;
    for (const auto& step : past.steps) {
      append(effects, step.effects);
    }
    const auto back = goals_of({Manner::undo, merged(effects)}, m_services, Depth::solve);
    const RunHeader header{.command = "undo", .recipe = past.recipe, .undoes = {number}};
    EXPECT_TRUE(run(back.goals, header).failure.empty());
  }

  WantedThings wanted(const Strings& names) {
    return {make_plan(switches(names), m_services, Depth::look).named, {}, m_ledger, m_services};
  }

  // What pruning would take away if the recipe had only those switches.
  Strings leftovers(const std::string& recipe, const Strings& names) {
    return names_in(leftovers_of(m_ledger, {recipe}, wanted(names)).effects);
  }

  ScratchFolder m_scratch;
  Machine m_machine = Machine::open(std::nullopt, std::nullopt);
  StateFolder m_state{m_scratch.path() / "state", m_machine};
  ToolEnvironment m_tools{m_machine, m_scratch.path() / "cache", {}};
  fetch::Downloader m_downloader{fetch::Cache(m_scratch.path() / "downloads"), {}, ignore};
  Services m_services{m_machine, m_state, m_downloader, m_tools, ignore};
  Ledger m_ledger;
};

TEST_F(Engine, TakesOnlyTheStepsThatAreNeeded) {
  g_board.on = {"b"};
  EXPECT_EQ(apply("r", {"a", "b"}).statuses, (std::vector{done, unchanged}));
  EXPECT_EQ(g_board.history, Strings{"+a"});
}

TEST_F(Engine, AnEffectIsInTheJournalBeforeItHappens) {
  Strings journaled;
  g_board.before_flip = [&](const std::string& /*name*/) {
    journaled = names_in(read_runs(m_state).at(0).steps.at(0).effects);
    return true;
  };
  apply("r", {"a"});
  EXPECT_EQ(journaled, Strings{"a"});
}

TEST_F(Engine, AStepFailsUnlessItsGoalIsMetAfterwards) {
  g_board.before_flip = [](const std::string& name) { return name != "b"; };
  EXPECT_EQ(apply("r", {"a", "b", "c"}).statuses, (std::vector{done, failed, not_run}));
  EXPECT_EQ(read_runs(m_state).at(0).outcome, "failed");
}

TEST_F(Engine, AnInterruptIsNoReasonToTryAnotherWay) {
  g_board.before_flip = [](const std::string& /*name*/) {
    best_effort([] { throw Interrupted("interrupted"); });
    return true;
  };
  EXPECT_EQ(apply("r", {"a", "b"}).statuses, (std::vector{failed, not_run}));
  EXPECT_EQ(g_board.history, Strings{});
}

TEST_F(Engine, AKindWhoseEffectIsNoFileIsUndoneLastFirst) {
  g_board.on = {"found"};
  apply("r", {"a", "found", "b"});
  undo(1);
  EXPECT_EQ(g_board.history, (Strings{"+a", "+b", "-b", "-a"}));
  EXPECT_EQ(leftovers("r", {}), Strings{});
}

TEST_F(Engine, UndoLeavesOtherRunsAlone) {
  apply("r", {"a"});
  apply("r", {"a", "b"});
  undo(2);
  EXPECT_EQ(g_board.on, std::set<std::string>{"a"});
  EXPECT_EQ(leftovers("r", {}), Strings{"a"});
}

TEST_F(Engine, ARecipeOwnsWhatItMadeAndNotWhatItFound) {
  g_board.on = {"found"};
  apply("r", {"a", "b", "found"});
  EXPECT_EQ(leftovers("r", {"a"}), Strings{"b"});
}

TEST_F(Engine, WhatAnotherRecipeNamesIsNoLeftover) {
  apply("first", {"own", "shared"});
  apply("second", {"shared"});
  EXPECT_EQ(leftovers("first", {}), Strings{"own"});
  give_up_all(m_ledger, "second", 3);
  EXPECT_EQ(leftovers("first", {}), (Strings{"own", "shared"}));
}

TEST_F(Engine, TheLedgerKeepsAnEffectOfAnySubject) {
  apply("r", {"a"});
  m_ledger = parse_ledger(m_state.ledger_file(), text_of(m_ledger));
  EXPECT_EQ(m_ledger.holdings.front().effect.subject, &k_switch);
  EXPECT_EQ(leftovers("r", {}), Strings{"a"});
}

TEST_F(Engine, OnlyTheStepThatWasKilledIsRepaired) {
  Ledger at_the_kill;
  g_board.before_flip = [&](const std::string& name) {
    if (name == "b") {
      at_the_kill.add(read_runs(m_state));
    }
    return true;
  };
  apply("r", {"a", "b"});
  const Plan repair =
      make_plan(repair_goals(at_the_kill.unfinished_effects, m_services), m_services, Depth::solve);
  ASSERT_EQ(repair.steps.size(), 1U);
  EXPECT_EQ(repair.steps[0].findings, Strings{"b may be half-way"});
  EXPECT_TRUE(m_ledger.unfinished_effects.empty());
}

}  // namespace
}  // namespace provision
