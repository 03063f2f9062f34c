// What needs no driver. tests/functional/test_verify.py runs the probes against a stand-in.

#include <gmock/gmock.h>

#include <cmath>

#include "host/files.hpp"
#include "support/scratch_folder.hpp"
#include "verify/probe/answers.hpp"
#include "verify/probe/ptx.hpp"
#include "verify/rungs.hpp"

namespace provision::verify {
namespace {

using testing::HasSubstr;

Floats multiply(const Product& product) {
  Floats out(product.results());
  for (size_t i = 0; i < out.size(); ++i) {
    for (size_t k = 0; k < product.depth; ++k) {
      out[i] += product.a[i / product.columns * product.depth + k] *
                product.b[k * product.columns + i % product.columns];
    }
  }
  return out;
}

TEST(Product, AnyWrongResultIsFound) {
  const Product product = Product::random(14, 1);
  const Floats right = multiply(product);
  EXPECT_NO_THROW(product.require_answer(right));
  for (size_t i = 0; i < right.size(); ++i) {
    for (const float error : {1.0F, 0.25F, -0x1p23F, 1e30F, NAN}) {
      Floats out = right;
      out[i] += error;
      EXPECT_THROW(product.require_answer(out), Error) << i << " " << error;
    }
  }
}

TEST(Product, AnswerForOneGpuDoesNotServeAnother) {
  EXPECT_THROW(Product::random(14, 1).require_answer(multiply(Product::random(14, 0))), Error);
}

Strings headers_for(int capability) {
  Strings headers;
  for (const auto& ptx : ptx_candidates(capability)) {
    const size_t start = ptx.find(".version");
    headers.push_back(join(split_words(ptx.substr(start, ptx.find(".address_size") - start)), " "));
  }
  return headers;
}

TEST(Ptx, OffersOnlyFallbacksThatTheCardCanRun) {
  EXPECT_EQ(headers_for(37), (Strings{".version 5.0 .target sm_35", ".version 5.0 .target sm_30"}));
  EXPECT_EQ(headers_for(70).back(), ".version 5.0 .target sm_50");
  EXPECT_EQ(headers_for(120).back(), ".version 6.3 .target sm_75");
}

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

class DriverRung : public testing::Test {
 protected:
  DriverRung() {
    m_files.make_folders(Path("/lib"));
    m_files.make_folders(Path("/dev"));
    m_files.write(Path("/lib/libcuda.so.535.104.05"), "");
    m_files.make_link(Path("/lib/libcuda.so.1"), "libcuda.so.535.104.05");
    for (const char* node : {"nvidiactl", "nvidia-uvm", "nvidia3"}) {
      m_files.write(Path("/dev") / node, "");
    }
  }

  // Empty if that check passes.
  std::string fault(const std::string& id, bool driver_works) {
    Report probe{.facts = {{"library", {"/lib/libcuda.so.1"}}, {"cuda", {"12.2"}}}};
    if (driver_works) {
      probe.facts["gpus"] = {"1"};
    }
    const Checks checks =
        driver_checks(probe, {.expected = m_expected, .files = m_files, .facts = m_facts});
    const auto found = std::ranges::find(checks, id, &Check::id);
    if (found == checks.end()) {
      return "left out";
    }
    return found->status == CheckStatus::pass ? "" : found->detail;
  }

  ScratchFolder m_root;
  host::Files m_files{m_root.path()};
  Facts m_facts{.driver = "535.104.05"};
  Expectation m_expected;
};

TEST_F(DriverRung, PassesOnAHealthyMachine) {
  for (const char* id : {"driver.module", "driver.nodes", "driver.version"}) {
    EXPECT_EQ(fault(id, true), "");
  }
}

TEST_F(DriverRung, NamesWhatIsMissing) {
  m_facts = {.nouveau = true};
  m_files.remove(Path("/dev/nvidia-uvm"));
  EXPECT_THAT(fault("driver.module", false), HasSubstr("nouveau"));
  EXPECT_EQ(fault("driver.nodes", false), "missing: /dev/nvidia-uvm");
}

TEST_F(DriverRung, UnderWslNeedsOnlyDxg) {
  m_facts = {.wsl = true};
  EXPECT_EQ(fault("driver.module", false), "left out");
  EXPECT_EQ(fault("driver.nodes", false), "missing: /dev/dxg");
  m_files.write(Path("/dev/dxg"), "");
  EXPECT_EQ(fault("driver.nodes", false), "");
}

TEST_F(DriverRung, UnderWslAMissingOrOldDriverIsMendedOnTheWindowsSide) {
  m_facts = {.wsl = true};
  const Report probe{{{"driver", CheckStatus::fail, "no GPU driver was found"}}};
  EXPECT_THAT(driver_checks(probe, {.files = m_files, .facts = m_facts}).front().detail,
              HasSubstr("provision.exe apply windows-driver"));
  m_expected.least_cuda = Version::parse(Scheme::dotted, "13.0");
  EXPECT_THAT(fault("driver.version", true), HasSubstr("provision.exe apply windows-driver"));
}

TEST_F(DriverRung, ComparesLibraryModuleAndStack) {
  m_facts.driver = "530.30.02";
  EXPECT_THAT(fault("driver.version", false), HasSubstr("the module is 530.30.02"));
  EXPECT_EQ(fault("driver.version", true), "");  // Forward compatibility.
  m_expected.least_driver = Version::parse(Scheme::dotted, "570");
  EXPECT_THAT(fault("driver.version", true), HasSubstr("the recipe installs 570"));
}

}  // namespace
}  // namespace provision::verify
