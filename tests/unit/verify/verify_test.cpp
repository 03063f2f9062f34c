#include <gmock/gmock.h>

#include "util/error.hpp"
#include "verify/runner.hpp"

namespace provision::verify {
namespace {

Report read(const CommandResult& result) {
  return read_report("gpu0", result, std::chrono::seconds(7));
}

TEST(Report, IsReadAmongWhatADriverPrints) {
  const Check check{.id = "a", .status = CheckStatus::pass, .figures = {{"rate", 1.5}}};
  const Report report = read({.out = "noise\n" + fact_line("gpus", "2") + "\r\nmore" +
                                     check_line(check) + "\n[probe] {\n" + end_line() + "\nbye"});
  ASSERT_EQ(report.checks.size(), 1U);
  EXPECT_FALSE(report.met_trouble());
  EXPECT_EQ(report.checks[0].figures, check.figures);
  EXPECT_EQ(report.fact("gpus"), "2");
}

TEST(Report, PassNeedsBothTheWordAndACleanEnd) {
  const std::string pass = check_line({"a", CheckStatus::pass}) + "\n";
  EXPECT_TRUE(read({}).met_trouble());
  EXPECT_TRUE(read({.out = pass}).met_trouble());
  EXPECT_TRUE(read({.exit_code = 1, .out = pass + end_line()}).met_trouble());
  EXPECT_TRUE(read({.timed_out = true, .out = pass + end_line()}).met_trouble());
  EXPECT_TRUE(read({.out = pass + begin_line("b") + "\n" + end_line()}).met_trouble());
  EXPECT_TRUE(read({.out = "[probe] {\"check\": 1, \"status\": []}\n" + end_line()}).met_trouble());
}

TEST(Report, PlacesACrash) {
  const Strings lines{call_line("cuInit"), begin_line("gpu0.add"), call_line("cuLaunchKernel")};
  const Check check =
      read({.exit_code = 134, .out = join(lines, "\n"), .err = "one\ntwo\n"}).checks.at(0);
  EXPECT_EQ(check.id, "gpu0.add");
  EXPECT_EQ(check.detail,
            "the probe crashed with signal 6; its last call was cuLaunchKernel; it last said: two");
}

}  // namespace
}  // namespace provision::verify
