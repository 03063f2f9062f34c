// What needs no driver. tests/functional/test_verify.py runs the probes against a stand-in.

#include "verify/verify.hpp"

#include <gtest/gtest.h>

#include "verify/ptx.hpp"
#include "verify/report.hpp"
#include "verify/workload.hpp"

namespace provision::verify {
namespace {

// The output of a kernel that works.
Words right_output(const Workload& workload) {
  Words output = workload.poison();
  for (uint32_t i = 0; i < Workload::k_count; ++i) {
    output[i] = ~output[i];
  }
  return output;
}

TEST(Workload, FindsAnyWrongResult) {
  const Workload workload(0);
  Words output = right_output(workload);
  EXPECT_EQ(workload.find_fault(output), std::nullopt);
  ++output[Workload::k_count - 1];
  EXPECT_TRUE(
      contains(workload.find_fault(output).value(), "1 of 1000003 results; at index 1000002"));
  ++output[0];
  EXPECT_TRUE(contains(workload.find_fault(output).value(), "2 of 1000003 results; at index 0 "));
}

TEST(Workload, AnswerForOneGpuDoesNotServeAnother) {
  EXPECT_NE(Workload(1).find_fault(right_output(Workload(0))), std::nullopt);
}

Strings headers_for(int capability) {
  Strings headers;
  for (const auto& ptx : ptx_candidates(capability)) {
    const size_t start = ptx.find(".version");
    headers.push_back(join(split_words(ptx.substr(start, ptx.find(".address_size") - start)), " "));
    EXPECT_TRUE(contains(ptx, std::string(".entry ") + Workload::k_kernel_name + "("));
  }
  return headers;
}

TEST(Ptx, OffersOnlyFallbacksThatTheCardCanRun) {
  EXPECT_EQ(headers_for(37), (Strings{".version 5.0 .target sm_35", ".version 5.0 .target sm_30"}));
  EXPECT_EQ(headers_for(70).back(), ".version 5.0 .target sm_50");
  EXPECT_EQ(headers_for(120).back(), ".version 6.3 .target sm_75");
}

Finding read(const CommandResult& result) {
  return read_report("gpu0", result, std::chrono::seconds(7));
}

TEST(Report, IsReadAmongWhatADriverPrints) {
  const auto finding = read({.out = "noise\n" + report_line(Topic::gpu_count, "2") + "\r\nmore" +
                                    report_line(Topic::pass, "fine") + "\nbye\n"});
  EXPECT_EQ(finding.check.status, CheckStatus::pass);
  EXPECT_EQ(finding.check.detail, "fine");
  EXPECT_EQ(finding.gpu_count, 2U);
}

TEST(Report, PassNeedsBothTheWordAndACleanEnd) {
  const std::string pass = report_line(Topic::pass, "fine") + "\n";
  EXPECT_EQ(read({}).check.status, CheckStatus::fail);
  EXPECT_EQ(read({.exit_code = 1, .out = pass}).check.status, CheckStatus::fail);
  EXPECT_EQ(read({.timed_out = true, .out = pass}).check.status, CheckStatus::fail);
  EXPECT_EQ(read({.out = report_line(Topic::fail, "bad\n" + pass)}).check.status,
            CheckStatus::fail);
}

TEST(Report, PlacesACrash) {
  const Strings lines{report_line(Topic::call, "cuInit"), report_line(Topic::card, "A\x1b"),
                      report_line(Topic::call, "cuLaunchKernel")};
  EXPECT_EQ(read({.exit_code = 134, .out = join(lines, "\n"), .err = "one\ntwo\n"}).check.detail,
            "A\\x1b: the probe crashed with signal 6; its last call was cuLaunchKernel; "
            "it last said: two");
}

TEST(Probe, RefusesWhatIsNotTheNumberOfAGpu) {
  for (const Strings& arguments : {Strings{"-1"}, Strings{"0", "1"}, Strings{"4294967296"}}) {
    std::string out;
    run_probe(arguments, [&](const std::string& line) { out += line + "\n"; });
    EXPECT_EQ(read({.out = out}).check.detail,
              "'" + join(arguments, " ") + "' is not the number of a GPU");
  }
}

}  // namespace
}  // namespace provision::verify
