#include "host/process.hpp"

#include <gmock/gmock.h>

#include "host/accounts.hpp"
#include "host/system.hpp"
#include "host/user_environment.hpp"
#include "support/scratch_folder.hpp"

namespace provision::host {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

struct WindowsPrograms : testing::Test {
  [[nodiscard]] Launch puppet_with(const Strings& words) const {
    Launch launch{{{puppet.str()}}};
    append(launch.command.arguments, words);
    return launch;
  }

  // The lock is free only once its holder is gone.
  [[nodiscard]] bool holder_ends() const {
    for (int tries = 0; tries < 600 && files.lock_holder(lock); ++tries) {
      pause_for(std::chrono::milliseconds(50));
    }
    return !files.lock_holder(lock);
  }

  ScratchFolder scratch;
  Files files;
  Path puppet = own_executable().parent() / "puppet.exe";
  Path lock = scratch.path() / "lock";
};

TEST_F(WindowsPrograms, ArgumentsArriveAsTheyWere) {
  const Strings words{"",  "a b",    R"(C:\a b\)", R"(say "hi")", R"(\\"\)",
                      "*", "%PATH%", "a&b|c^",     "\t",          "žluť 漢字"};
  Launch launch = puppet_with({"echo"});
  append(launch.command.arguments, words);
  EXPECT_EQ(run(launch).out, join(words, "\n") + "\n");
}

TEST_F(WindowsPrograms, VerbatimArgumentsGetNoQuotes) {
  Launch launch = puppet_with({"line", "a b", R"(/D=C:\a b)"});
  launch.command.verbatim_arguments = 1;
  EXPECT_THAT(run(launch).out, EndsWith(R"( line "a b" /D=C:\a b)"
                                        "\n"));
}

TEST_F(WindowsPrograms, ArgumentsOfABatchFileAreNoCommands) {
  const Path batch = scratch.path() / "a b&c.cmd";
  files.write(batch, "@\"" + puppet.str() + "\" echo %*\r\n");
  const Strings words{"a b", "x&echo y", "a|b>c", "!PATH!", "a=b;c", "^", R"(C:\a b\)"};
  Launch launch{{{batch.str()}}};
  append(launch.command.arguments, words);
  EXPECT_EQ(run(launch).out, join(words, "\n") + "\n");
  for (const char* unquotable : {"a\nb", "%PATH%"}) {
    launch.command.arguments.back() = unquotable;
    EXPECT_THAT([&] { run(launch); }, ThrowsMessage<Error>(HasSubstr("a % or a line break")));
  }
}

TEST_F(WindowsPrograms, ExitCodesAre32BitsWide) {
  EXPECT_EQ(run(puppet_with({"exit", "3010"})).exit_code, 3010);
  EXPECT_EQ(static_cast<uint32_t>(run(puppet_with({"exit", "0xE0E00019"})).exit_code), 0xE0E00019);
}

TEST_F(WindowsPrograms, AVariableReplacesOneOfAnotherCase) {
  set_environment_variable("Provision_Test", "old");
  Launch launch = puppet_with({"variable", "PROVISION_TEST"});
  EXPECT_EQ(run(launch).out, "old\n");
  launch.command.unset = {"provision_test"};
  EXPECT_EQ(run(launch).out, "\n");
  launch.command.environment["provision_TEST"] = "nový";
  EXPECT_EQ(run(launch).out, "nový\n");
}

TEST_F(WindowsPrograms, AreFoundOnThePathThatTheyGetAndNotInTheirFolder) {
  Launch launch{{.arguments = {"puppet", "exit", "7"}, .directory = puppet.parent()}};
  launch.command.environment["Path"] = ".;;";
  EXPECT_THAT([&] { run(launch); }, ThrowsMessage<Error>(HasSubstr("no such program")));
  launch.command.environment["Path"] = R"(C:\missing;")" + puppet.parent().str() + '"';
  EXPECT_EQ(run(launch).exit_code, 7);
}

TEST_F(WindowsPrograms, TheTimeLimitStopsThem) {
  Launch launch = puppet_with({"hold", lock.str()});
  launch.command.time_limit = std::chrono::seconds(0);
  EXPECT_TRUE(run(launch).timed_out);
}

TEST_F(WindowsPrograms, StoppingReachesAllThatTheyStarted) {
  Launch launch = puppet_with({"start", puppet.str(), "hold", lock.str()});
  launch.on_line = [](std::string_view line) { throw Error(std::string(line)); };
  EXPECT_THAT([&] { run(launch); }, ThrowsMessage<Error>("holding"));
  EXPECT_TRUE(holder_ends());
}

TEST_F(WindowsPrograms, ATerminalHasTheRegistrysVariablesAndCondasButNotOurs) {
  set_environment_variable("PROVISION_TEST", "ours");
  const Path prefix = scratch.path() / "žluť & env";
  files.make_folders(prefix / "etc/conda/activate.d");
  files.write(prefix / "etc/conda/activate.d/a.bat",
              "echo noise\r\nset \"Made=%CONDA_PREFIX%\"\r\n");
  const UserEnvironment environment = terminal_environment(current_user(), prefix);
  EXPECT_EQ(environment.caveat, "");
  EXPECT_EQ(environment.value("PROVISION_TEST"), "");
  EXPECT_EQ(environment.value("made"), prefix.str());
  EXPECT_THAT(environment.value("Path"), StartsWith(prefix.str() + ";"));
  EXPECT_THAT(to_lower(environment.value("PATH")), HasSubstr(R"(\windows\system32)"));
}

TEST(WindowsLibrary, SaysWhereItWasFoundOrWhyNot) {
  const Library library("zlib.dll");
  EXPECT_EQ(Path(library.path()), own_executable().parent() / "zlib.dll");
  EXPECT_NE(library.find("inflate"), nullptr);
  EXPECT_EQ(library.find("missing"), nullptr);
  EXPECT_THAT([] { Library("missing.dll"); }, ThrowsMessage<Error>(HasSubstr("error 126")));
}

}  // namespace
}  // namespace provision::host
