// These cases cover how undo takes back files, commands and a kind that the engine does not know.

#include "engine/posix/engine_fixture.hpp"

namespace provision {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Undo = EngineTest;

// It writes a file and then has a program read it, as the kinds do with ldconfig.
class RefreshedFileGoal final : public FileGoal {
 public:
  explicit RefreshedFileGoal(const WriteFile& write) : FileGoal("settings", {}) {
    outline.id = "settings";
    outline.kind = "file";
    outline.resources = {"settings"};
    add(write);
  }

  void plan(Step& step, Context& context) const override {
    FileGoal::plan(step, context);
    if (step.changes()) {
      add_refresh(step, {"/srv/reload"}, {});
    }
  }
};

TEST_F(Undo, AKindWhoseEffectIsNoFileIsUndoneLastFirst) {
  g_board.on = {"found"};
  apply("r", switches({"a", "found", "b"}));
  undo(1);
  EXPECT_EQ(g_board.history, (Strings{"+a", "+b", "-b", "-a"}));
  EXPECT_EQ(leftovers("r"), Strings{});
}

TEST_F(Undo, LeavesOtherRunsAlone) {
  apply("r", switches({"a"}));
  apply("r", switches({"a", "b"}));
  undo(2);
  EXPECT_EQ(g_board.on, std::set<std::string>{"a"});
  EXPECT_EQ(leftovers("r"), Strings{"a"});
}

TEST_F(Undo, BringsBackContentModeOwnerAndTime) {
  const Path path("/etc/app.conf");
  put("/etc/app.conf", "old", {Mode{0640}, 1000, 1000});
  files.make_link(Path("/srv/current"), "v1");
  const Snapshot original = snapshot();
  const int64_t modified = files.inspect(path).modified;
  apply("r", goals({WriteFile{path, "new", {k_private_file_mode, "root"}},
                    MakeLink{Path("/srv/current"), "v2"}, file_with("/srv/v2/deep/file", "")}));
  const Snapshot applied = snapshot();
  ASSERT_EQ(applied.at("/etc/app.conf"), "0600 0:1000 new");

  undo();
  EXPECT_EQ(snapshot(), original);
  EXPECT_EQ(files.inspect(path).modified, modified);
  undo(2);
  EXPECT_EQ(snapshot(), applied);
}

TEST_F(Undo, KeepsLinesThatTheUserAddedBesideABlock) {
  put("/etc/hosts", "first\n");
  apply("r", goals({WriteFile{Path("/etc/hosts"), BlockEdits{{{"b", "ours\n"}}}}}));
  put("/etc/hosts", "added\n" + read("/etc/hosts").value());
  undo();
  EXPECT_EQ(read("/etc/hosts"), "added\nfirst\n");
}

TEST_F(Undo, ChangesNothingIfItWouldOverwriteALaterEdit) {
  put("/etc/app.conf", "old");
  apply("r", goals({file_with("/etc/app.conf", "new"), file_with("/etc/other", "")}));
  put("/etc/app.conf", "edited");
  const Snapshot edited = snapshot();
  EXPECT_THAT([&] { undo(); }, is_refused_with("is destructive"));
  EXPECT_EQ(snapshot(), edited);
}

TEST_F(Undo, DoesNotRestoreFromADamagedBackup) {
  put("/etc/app.conf", "old");
  apply("r", goals({file_with("/etc/app.conf", "new")}));
  files.write(state.backup_file(Sha256::of("old")), "rot");
  EXPECT_TRUE(undo().is_incomplete);
  EXPECT_EQ(read("/etc/app.conf"), "new");
}

TEST_F(Undo, RepeatsARefreshOnceTheFileIsBack) {
  put("/etc/app.conf", "old");
  put("/srv/reload", "");
  Strings loaded;
  runner.programs["/srv/reload"] = [&](const host::Launch& /*launch*/) {
    loaded.push_back(read("/etc/app.conf").value());
    return CommandResult{};
  };
  apply("r", joined({}, std::make_unique<RefreshedFileGoal>(file_with("/etc/app.conf", "new"))));
  undo();
  EXPECT_EQ(loaded, (Strings{"new", "old"}));
}

TEST_F(Undo, TakesBackTheEffectThatACommandDeclares) {
  runner.programs["enable"] = [&](const host::Launch& /*launch*/) {
    g_board.on.insert("a");
    put("/srv/done", "");
    return CommandResult{};
  };
  const Effects effects{{.subject = &k_switch, .name = "a", .after = Effect::k_on}};
  apply("r", joined({}, std::make_unique<ProgramGoal>("enable", "/srv/done", effects)));
  undo();
  EXPECT_EQ(g_board.history, Strings{"-a"});
  EXPECT_EQ(plan.warnings, Strings{});
}

TEST_F(Undo, WarnsOfAnyOtherCommandAndTakesBackTheRest) {
  runner.programs["setup"] = program_that_makes(*this, "/srv/done");
  apply("r", joined(goals({file_with("/etc/app.conf", "")}),
                    std::make_unique<ProgramGoal>("setup", "/srv/done")));
  undo();
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("cannot take back: run setup")));
  EXPECT_EQ(runner.history, Strings{"setup"});
  EXPECT_EQ(read("/srv/done"), "");
  EXPECT_EQ(read("/etc/app.conf"), std::nullopt);
}

}  // namespace
}  // namespace provision
