#include "host/process.hpp"

#include <fcntl.h>

#include <csignal>

#include "host/files.hpp"
#include "host/transcript.hpp"
#include "host/user_environment.hpp"
#include "privileges.hpp"
#include "support/scratch_folder.hpp"

namespace provision::host {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Launch shell(const std::string& script) {
  return {.command = {.arguments = {"sh", "-c", script}}};
}

auto starting(const Launch& launch) {
  return [launch] { run(launch); };
}

TEST(TerminalEnvironment, HasWhatEachShellsStartUpFileSets) {
  const ScratchFolder home;
  const Files files;
  files.make_folders(home.path() / ".config/fish");
  files.write(home.path() / ".bashrc", "echo noise; export WORD='bash\nsays'");
  files.write(home.path() / ".zshrc", "echo noise; export WORD='zsh\nsays'");
  files.write(home.path() / ".config/fish/config.fish", "echo noise; set -x WORD 'fish\nsays'");
  for (const std::string name : {"bash", "zsh", "fish"}) {
    const User user{"tester", geteuid(), getegid(), {}, home.path(), "/usr/bin/" + name};
    const UserEnvironment environment = terminal_environment(user, std::nullopt);
    EXPECT_EQ(environment.value("WORD"), name + "\nsays");
    EXPECT_EQ(environment.caveat, "");
  }
}

TEST(Process, ReturnsBothStreamsAndTheExitCode) {
  const auto result = run(shell("cat; echo out; echo err >&2; exit 7"));
  EXPECT_EQ(result.exit_code, 7);
  EXPECT_EQ(result.out, "out\n");
  EXPECT_EQ(result.err, "err\n");
  EXPECT_EQ(run(shell("kill -9 $$")).exit_code, 137);
  EXPECT_EQ(run({.command = {.arguments = {"printf", "%s", "$(a) 'b'"}}}).out, "$(a) 'b'");
}

TEST(Process, KeepsLargeOutputWholeUnlessLinesAreHandedOn) {
  Launch launch = shell("seq 100000 >&2; seq 100000");
  const std::string whole = run(launch).out;
  EXPECT_EQ(split_lines(whole).size(), 100000);

  size_t lines = 0;
  launch.on_line = [&](std::string_view /*line*/) { ++lines; };
  EXPECT_EQ(run(launch).err, whole.substr(whole.size() - Transcript::k_kept_with_lines));
  EXPECT_EQ(lines, 200000);
}

TEST(Transcript, SplitsAtEitherLineEndAndBoundsALine) {
  Strings lines;
  Transcript transcript([&](std::string_view line) { lines.emplace_back(line); });
  const std::string longest(Transcript::k_longest_line, 'x');
  transcript.add("a\n\nb\r");
  transcript.add("\n\r\n\r1%\r2%\r" + longest + "rest");
  transcript.finish();
  EXPECT_THAT(lines, ElementsAre("a", "", "b", "", "1%", "2%", longest, "rest"));
}

TEST(Process, SaysWhyItCannotStart) {
  const ScratchFolder scratch;
  const Files files(scratch.path());
  files.write(Path("/plain"), "");
  files.write(Path("/orphan"), "#!/no/such/shell\n", {.mode = Mode{0755}});
  const auto named = [&](const std::string& name) {
    return starting({.command = {{name}, {{"PATH", scratch.path().str()}}}});
  };
  EXPECT_THAT(named("sh"), fails_with("cannot start sh: there is no such program"));
  EXPECT_THAT(named("plain"), fails_with("Permission denied"));
  EXPECT_THAT(named("orphan"), fails_with("interpreter"));
  EXPECT_THAT(named(std::string("a\0b", 3)), testing::Throws<Error>());
  EXPECT_THAT(starting({}), fails_with("names no program"));
  EXPECT_THAT(starting({.command = {.arguments = {"true"}, .directory = scratch.path() / "gone"}}),
              fails_with("cannot enter the folder"));
}

TEST(Process, SetsVariablesAndTheFolder) {
  in_own_process([] {
    setenv("KEPT", "1", 1);
    setenv("DROPPED", "2", 1);
    Launch launch = shell("echo $KEPT ${DROPPED-unset} $ADDED; pwd");
    launch.command.unset = {"DROPPED"};
    launch.command.environment = {{"ADDED", "3"}};
    EXPECT_EQ(run(launch).out, "1 unset 3\n/\n");
    launch.command.directory = Path("/usr");
    EXPECT_EQ(run(launch).out, "1 unset 3\n/usr\n");
  });
}

TEST(Process, InheritsNoSignalSettingsOrDescriptors) {
  in_own_process([] {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_IGN);
    dup2(open("/", O_RDONLY), 50);
    close(STDIN_FILENO);
    EXPECT_EQ(run(shell("kill -PIPE $$")).exit_code, 128 + SIGPIPE);
    EXPECT_EQ(run(shell("cat && test ! -e /proc/self/fd/50")).exit_code, 0);
  });
}

// It prints the id of a process that it left in its group. That one holds the pipes.
constexpr const char* k_stubborn = "trap '' TERM; sleep 1000 & echo $!; wait";

TEST(Process, ATimeLimitKillsTheWholeGroup) {
  Launch launch = shell(k_stubborn);
  launch.command.time_limit = 1s;
  launch.grace = 10ms;
  const auto result = run(launch);
  EXPECT_TRUE(result.timed_out);
  EXPECT_EQ(result.exit_code, 128 + SIGKILL);

  // A zombie has no command line. The kill takes a moment to arrive.
  Launch gone = shell("while grep -q sleep /proc/$P/cmdline; do sleep 0.05; done");
  gone.command.environment["P"] = trim(result.out);
  gone.command.time_limit = 60s;
  EXPECT_TRUE(run(gone).ok());
}

TEST(Process, AnInterruptStopsOnlyWhatAllowsIt) {
  in_own_process([] {
    catch_interrupts();
    EXPECT_FALSE(interrupted());
    const auto stopped = run(shell("trap 'exit 0' TERM; kill -INT $PPID; while :; do :; done"));
    EXPECT_TRUE(interrupted());
    EXPECT_EQ(stopped.exit_code, 128 + SIGTERM);
    EXPECT_FALSE(stopped.timed_out);
    pause_for(1h);

    Launch launch = shell("sleep 0.2; echo done");
    launch.may_be_stopped = false;
    launch.command.time_limit = 0s;
    const auto finished = run(launch);
    EXPECT_TRUE(finished.ok());
    EXPECT_EQ(finished.out, "done\n");
  });
}

TEST(Process, DoesNotWaitForADaemonThatKeepsThePipes) {
  const auto result = run(shell("sleep 1000 & echo $!"));
  EXPECT_TRUE(result.ok());
  EXPECT_EQ(kill(std::stoi(result.out), SIGKILL), 0);
}

TEST(Process, AFailingLineHandlerLetsAnUnstoppableProgramFinish) {
  const ScratchFolder scratch;
  Launch launch = shell("seq 100000 && touch finished");
  launch.command.directory = scratch.path();
  launch.may_be_stopped = false;
  launch.on_line = [](std::string_view /*line*/) { throw Error("the log is full"); };
  EXPECT_THAT(starting(launch), fails_with("the log is full"));
  EXPECT_THAT(Files().list(scratch.path()), ElementsAre("finished"));
}

TEST(Process, RunsAsAnotherUser) {
  REQUIRE_ROOT();
  const ScratchFolder roots;
  in_own_process([&] {
    umask(077);
    setenv("XDG_CACHE_HOME", "/root/.cache", 1);
    setenv("SUDO_USER", "someone", 1);
    Launch launch = shell(
        "echo $(id -u) $(id -G) $(umask) $HOME $USER $LOGNAME $XDG_CACHE_HOME $SUDO_USER"
        " > /dev/stdout");
    launch.user = k_guest;
    launch.command.environment["PATH"] = roots.path().str() + ":/usr/bin:/bin";
    EXPECT_EQ(run(launch).out, "4242 4243 4244 0022 /home/guest guest guest\n");
    launch.command.directory = roots.path();
    EXPECT_THAT(starting(launch), fails_with("Permission denied"));

    become_guest();
    launch.user = User{.name = "root"};
    EXPECT_THAT(starting(launch), fails_with("only root can"));
    EXPECT_THAT(starting({.command = {{"true"}}, .confinement = Confinement{}}),
                fails_with("only root can"));
  });
}

// A tree with a few of this machine's programs.
class ConfinementTest : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    for (const char* folder : {"/proc", "/sys", "/dev", "/run", "/tmp", "/etc", "/a b"}) {
      machine.make_folders(root / ("." + std::string(folder)));
    }
    const auto copied =
        run(shell("programs='/bin/sh /bin/cat'; cp -L --parents $programs "
                  "$(ldd $programs | grep -o '/[^ ]* (' | tr -d '(' | sort -u) '" +
                  root.str() + "'"));
    ASSERT_TRUE(copied.ok()) << copied.err;
    confinement.root = root;
  }

  [[nodiscard]] CommandResult inside(const std::string& script,
                                     const std::optional<User>& user = {}) const {
    Launch launch = shell(script);
    launch.user = user;
    launch.confinement = confinement;
    return run(launch);
  }

  [[nodiscard]] std::string snapshot() const {
    return run(shell("find '" + root.str() + "' -printf '%p %m %s %T@ %C@\\n' | sort")).out +
           machine.read(Path("/proc/self/mountinfo")).value();
  }

  [[nodiscard]] Path make_source(const char* name) const {
    machine.make_folders(scratch.path() / name, {.mode = Mode{0777}});
    return scratch.path() / name;
  }

  ScratchFolder scratch;
  Files machine;
  Path root = scratch.path() / "tree";
  Confinement confinement;
};

TEST_F(ConfinementTest, GivesWorkingSystemFoldersAndLeavesNoTrace) {
  machine.write(root / "etc/hosts", "the tree's");
  machine.make_link(root / "etc/resolv.conf", "../run/resolver/stub.conf");
  const std::string before = snapshot();

  const auto result = inside(
      "set -e; test ! -e /usr/share; test -d /sys/kernel; cat /proc/self/stat > /dev/null;"
      "test ! -w /sys/kernel; test ! -w /etc/hosts; test -k /run/tmp; : > /run/tmp/a; : > /run/a;"
      "echo $PATH; cat /etc/hosts /etc/resolv.conf");

  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n" +
                            machine.read(Path("/etc/hosts")).value() +
                            machine.read(Path("/etc/resolv.conf")).value());
  EXPECT_EQ(snapshot(), before);
}

TEST_F(ConfinementTest, AUserReachesSharesFromAFolderThatOnlyRootCanEnter) {
  machine.write(scratch.path() / "key", "shared\n");
  confinement.shares = {{scratch.path() / "key", k_share_folder / "deep/key"},
                        {make_source("work"), Path("/tmp")}};
  EXPECT_EQ(inside("cat /run/provision/deep/key > /tmp/copy", k_guest).err, "");
  EXPECT_EQ(machine.read(scratch.path() / "work/copy"), "shared\n");
  EXPECT_EQ(machine.inspect(scratch.path() / "work/copy").uid, k_guest.uid);
}

TEST_F(ConfinementTest, ReadOnlyCoversMountsInTheTreeButNotShares) {
  confinement.shares = {{make_source("work"), k_share_folder / "work"}};
  with_private_mounts([&] {
    ASSERT_EQ(mount("tmpfs", (root / "a b").str().c_str(), "tmpfs", 0, nullptr), 0);
    const std::string script =
        "for d in /etc '/a b' /run/provision/work; do echo > \"$d/x\" && echo \"$d\"; done";
    EXPECT_EQ(inside(script).out, "/etc\n/a b\n/run/provision/work\n");
    confinement.read_only = true;
    EXPECT_EQ(inside(script).out, "/run/provision/work\n");
  });
}

TEST_F(ConfinementTest, AnAbsoluteLinkLeadsToTheTreesOwnFolder) {
  const Path twin = make_source("twin");
  const Files tree(root);
  tree.remove(Path("/run"));
  tree.make_folders(twin.parent());
  tree.rename(Path("/a b"), twin);
  tree.make_link(Path("/run"), twin.str());
  confinement.shares = {{twin, Path("/etc")}};
  const std::string before = snapshot();

  EXPECT_EQ(inside("echo /etc/* /run/*").out, "/etc/* /run/tmp\n");
  EXPECT_EQ(snapshot(), before);
}

TEST_F(ConfinementTest, WorksOnAnOverlayWithoutCopyingAnythingUp) {
  machine.write(root / "etc/hosts", "");
  const Path upper = make_source("upper");
  const std::string options = "lowerdir=" + root.str() + ",upperdir=" + upper.str() +
                              ",workdir=" + make_source("work").str();
  confinement.root = make_source("merged");
  with_private_mounts([&] {
    ASSERT_EQ(mount("overlay", confinement.root.str().c_str(), "overlay", 0, options.c_str()), 0);
    EXPECT_TRUE(inside("echo > /made").ok());
    confinement.read_only = true;
    EXPECT_THAT(inside("echo > /refused").err, HasSubstr("Read-only"));
  });
  EXPECT_THAT(machine.list(upper), ElementsAre("made"));
}

TEST_F(ConfinementTest, TheMachineItselfCanBeTheTree) {
  confinement = {Path(), true, {{make_source("work"), k_share_folder / "work"}}};
  EXPECT_TRUE(inside("test ! -w /etc && echo seen > /run/provision/work/x").ok());
  EXPECT_EQ(machine.read(scratch.path() / "work/x"), "seen\n");
}

TEST_F(ConfinementTest, NamesWhatIsMissing) {
  EXPECT_THAT(starting({.command = {{"env"}}, .confinement = confinement}),
              fails_with("cannot start env inside " + root.str()));
  const auto enter = [&] { return inside(":"); };
  confinement.shares = {{scratch.path(), Path("/opt")}};
  EXPECT_THAT(enter, fails_with("the tree has no /opt"));
  confinement.shares = {{scratch.path(), k_share_folder / "x"}};
  machine.remove(root / "run");
  EXPECT_THAT(enter, fails_with("the tree has no /run"));
  confinement.shares.clear();
  EXPECT_TRUE(enter().ok());
}

}  // namespace
}  // namespace provision::host
