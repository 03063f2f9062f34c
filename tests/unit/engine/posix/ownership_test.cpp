// These cases cover which recipe owns what, and what `remove` may therefore delete.

#include "engine/ledger/ownership.hpp"

#include "engine/posix/engine_fixture.hpp"

namespace provision {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Ownership = EngineTest;

TEST_F(Ownership, ARecipeOwnsWhatItMadeAndNotWhatItFound) {
  g_board.on = {"found"};
  apply("r", switches({"a", "b", "found"}));
  EXPECT_EQ(leftovers("r", switches({"a"})), Strings{"b"});
}

TEST_F(Ownership, WhatAnotherRecipeNamesIsNoLeftover) {
  apply("first", switches({"own", "shared"}));
  apply("second", switches({"shared"}));
  EXPECT_EQ(leftovers("first"), Strings{"own"});
  remove("second");
  EXPECT_EQ(leftovers("first"), (Strings{"own", "shared"}));
}

TEST_F(Ownership, AFileOfTwoRecipesGoesWithTheLast) {
  const Snapshot original = snapshot();
  apply("first", goals({file_with("/srv/app/own", ""), file_with("/srv/app/shared", "x")}));
  apply("second", goals({file_with("/srv/app/shared", "x")}));
  remove("first");
  EXPECT_THAT(files.list(Path("/srv/app")), ElementsAre("shared"));
  remove("second");
  EXPECT_EQ(snapshot(), original);
}

TEST_F(Ownership, TwoRecipesKeepTheirOwnBlocksOfOneFile) {
  put("/etc/hosts", "the user's line\n");
  for (const std::string name : {"first", "second"}) {
    apply(name, goals({WriteFile{Path("/etc/hosts"), BlockEdits{{{name, name + " text\n"}}}}}));
  }
  remove("first");
  EXPECT_THAT(read("/etc/hosts").value(),
              testing::AllOf(HasSubstr("second text"), testing::Not(HasSubstr("first"))));
  remove("second");
  EXPECT_EQ(read("/etc/hosts"), "the user's line\n");
}

TEST_F(Ownership, ARecipeIsWarnedOfAnotherThatWantsOtherContent) {
  apply("first", goals({file_with("/etc/app.conf", "one")}));
  const Ledger ledger = LedgerFile(state).ledger;
  apply("second", goals({file_with("/etc/app.conf", "two")}));
  EXPECT_THAT(conflicts_with_other_recipes(plan.steps, ledger, "second", {}),
              ElementsAre(HasSubstr("first also owns /etc/app.conf")));
}

TEST_F(Ownership, RemoveLeavesAFoundFileAndRestoresAReplacedOne) {
  put("/etc/found", "same");
  put("/etc/replaced", "old", {Mode{0640}});
  const Snapshot original = snapshot();
  apply("r", goals({file_with("/etc/found", "same"), file_with("/etc/replaced", "new")}));
  ASSERT_EQ(read("/etc/replaced"), "new");
  remove("r");
  EXPECT_EQ(snapshot(), original);
}

TEST_F(Ownership, AFileThatTheUserEditedGoesOnlyWithConsentAndABackup) {
  apply("r", goals({file_with("/etc/app.conf", "made")}));
  put("/etc/app.conf", "edited");
  EXPECT_THAT([&] { remove("r"); }, is_refused_with("is destructive"));
  EXPECT_EQ(read("/etc/app.conf"), "edited");

  allows_destructive = true;
  remove("r");
  EXPECT_EQ(read("/etc/app.conf"), std::nullopt);
  undo();
  EXPECT_EQ(read("/etc/app.conf"), "edited");
}

TEST_F(Ownership, AModeThatTheUserChangedCountsAsAnEdit) {
  apply("r", goals({file_with("/etc/app.conf", "made")}));
  files.set_permissions(Path("/etc/app.conf"), {k_private_file_mode});
  EXPECT_THAT([&] { remove("r"); }, is_refused_with("is destructive"));
}

TEST_F(Ownership, AFolderStaysWhileItHoldsAFileOfTheUsers) {
  apply("r", goals({file_with("/srv/app/made", "")}));
  put("/srv/app/notes", "mine");
  EXPECT_TRUE(remove("r").failure.empty());
  EXPECT_THAT(files.list(Path("/srv/app")), ElementsAre("notes"));
}

TEST_F(Ownership, TheLedgerKeepsAnEffectOfAnySubject) {
  apply("r", switches({"a"}));
  files.remove_tree(state.runs_folder());
  EXPECT_EQ(LedgerFile(state).ledger.holdings.front().effect.subject, &k_switch);
  EXPECT_EQ(leftovers("r"), Strings{"a"});
}

TEST_F(Ownership, TheJournalsStandInForADamagedLedger) {
  apply("r", goals({file_with("/etc/app.conf", "")}));
  files.write(state.ledger_file(), "{\"format_ver");
  EXPECT_THAT(LedgerFile(state).warnings, ElementsAre(HasSubstr("is damaged")));
  EXPECT_EQ(leftovers("r"), Strings{"/etc/app.conf"});
}

}  // namespace
}  // namespace provision
