#include "doctor/scanner.hpp"

#include <gmock/gmock.h>

#include "doctor/diagnose.hpp"

namespace provision::doctor {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

constexpr std::string_view k_pattern = "{file=libcudnn[_<word>|].so<version>}: cannot open";
constexpr std::string_view k_message = "Error: libcudnn_ops.so.9.1: cannot open it";

// The captures of each match, with the log fed in pieces of `piece` bytes.
std::vector<Captures> matches(std::string_view pattern, std::string_view log, size_t piece = 4096) {
  std::vector<Captures> found;
  Scanner scanner({{.text = Pattern::parse(pattern)}},
                  [&](const SignMatch& sign_match) { found.push_back(sign_match.match.captures); });
  LogLines lines([&](LogLine line) { scanner.add(std::move(line)); });
  for (size_t at = 0; at < log.size(); at += piece) {
    lines.feed(log.substr(at, piece));
  }
  lines.finish();
  scanner.finish();
  return found;
}

auto is_the_library() {
  return ElementsAre(ElementsAre(Pair("file", "libcudnn_ops.so.9.1")));
}

TEST(Scanner, FindsAMessageWrappedAtAnyPlace) {
  for (const std::string prefix : {"", "2025-03-01T09:30:00.17Z ", "web-1  | ", "[    9.5] "}) {
    for (size_t at = 1; at < k_message.size(); ++at) {
      std::string log = prefix;
      log.append(k_message.substr(0, at)).append("\n").append(prefix).append(k_message.substr(at));
      EXPECT_THAT(matches(k_pattern, log), is_the_library()) << log;
    }
  }
}

TEST(Scanner, StepsOverATimestampThatTheFirstLineLacks) {
  EXPECT_THAT(matches(k_pattern, "libcudnn_ops.so.9\n2025-03-01T09:30:00.17Z .1: cannot open"),
              is_the_library());
}

TEST(Scanner, FindsAMessageOnceWhereverALongLineIsCut) {
  for (const size_t cut : {size_t{4096}, size_t{64} * 1024}) {
    for (size_t before = cut - k_message.size(); before <= cut; before += 3) {
      const std::string log =
          std::string(before, 'x').append(k_message).append(std::string(5000, 'x'));
      EXPECT_THAT(matches(k_pattern, log), is_the_library()) << before;
    }
  }
}

TEST(Scanner, DoesNotDependOnHowBytesArrive) {
  EXPECT_THAT(matches(k_pattern, R"("\u001b[31mlibcudnn_ops\u001b[0m.so\n.9.1: cannot open")", 1),
              is_the_library());
}

TEST(Scanner, KeepsAWildcardInsideOneWord) {
  EXPECT_THAT(matches(k_pattern, "libcudnn_ops is fine but libfoo.so.1: cannot open"), IsEmpty());
}

TEST(Scanner, TriesAnotherWayWhenANegationFails) {
  constexpr std::string_view k_failed = "job failed<gap>code[!0]{code=<number>}";
  EXPECT_THAT(matches(k_failed, "job failed: stage 1 code 0, stage 2 code 7"),
              ElementsAre(ElementsAre(Pair("code", "7"))));
  EXPECT_THAT(matches(k_failed, "job failed: stage 1 code 0"), IsEmpty());
}

TEST(Scanner, GivesUpOnAPatternThatCouldRepeatForEver) {
  EXPECT_THAT(matches("step[<version>]+done", "step 1111111111111111111111111111 x"), IsEmpty());
}

TEST(Comparison, HoldsAgainstEveryNumberOrTheStandIn) {
  const auto above = Comparison::parse("card > built|75", {"card", "built"});
  EXPECT_TRUE(above.holds({{"card", "120"}, {"built", "sm_50sm_90a"}}));
  EXPECT_FALSE(above.holds({{"card", "86"}, {"built", "sm_50sm_90"}}));
  EXPECT_TRUE(above.holds({{"card", "8.0"}}));
  EXPECT_FALSE(above.holds({{"card", "75"}}));
}

TEST(Comparison, ACardRunsTheCodeOfItsMajorVersionUpToItsMinor) {
  const auto runs = Comparison::parse("card runs built", {"card", "built"});
  EXPECT_TRUE(runs.holds({{"card", "12.1"}, {"built", "12.0"}}));
  EXPECT_TRUE(runs.holds({{"card", "86"}, {"built", "sm_75sm_86sm_90"}}));
  EXPECT_FALSE(runs.holds({{"card", "80"}, {"built", "sm_75sm_86sm_90"}}));
  EXPECT_FALSE(runs.holds({{"card", "89"}}));
}

TEST(Rank, FoldsASymptomIntoACauseThatIsSeveralStepsAway) {
  const stack::Catalog catalog(std::nullopt);
  std::vector findings{finding_of("torch-cpu-build", {"cpuonly"}, catalog),
                       finding_of("cuinit-no-device-100", {"no device"}, catalog),
                       finding_of("kernel-headers-missing", {"no headers"}, catalog)};
  rank(findings, catalog);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].id, "kernel-headers-missing");
  EXPECT_THAT(findings[0].evidence, ElementsAre("no headers", "no device"));
  EXPECT_EQ(findings[1].id, "torch-cpu-build");
}

}  // namespace
}  // namespace provision::doctor
