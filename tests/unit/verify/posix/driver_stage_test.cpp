#include <gmock/gmock.h>

#include "host/files.hpp"
#include "support/scratch_folder.hpp"
#include "verify/runner.hpp"

namespace provision::verify {
namespace {

using testing::HasSubstr;

class DriverStage : public testing::Test {
 protected:
  DriverStage() {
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

TEST_F(DriverStage, PassesOnAHealthyMachine) {
  for (const char* id : {"driver.module", "driver.nodes", "driver.version"}) {
    EXPECT_EQ(fault(id, true), "");
  }
}

TEST_F(DriverStage, NamesWhatIsMissing) {
  m_facts = {.nouveau = true};
  m_files.remove(Path("/dev/nvidia-uvm"));
  EXPECT_THAT(fault("driver.module", false), HasSubstr("nouveau"));
  EXPECT_EQ(fault("driver.nodes", false), "missing: /dev/nvidia-uvm");
}

TEST_F(DriverStage, UnderWslNeedsOnlyDxg) {
  m_facts = {.wsl = true};
  EXPECT_EQ(fault("driver.module", false), "left out");
  EXPECT_EQ(fault("driver.nodes", false), "missing: /dev/dxg");
  m_files.write(Path("/dev/dxg"), "");
  EXPECT_EQ(fault("driver.nodes", false), "");
}

TEST_F(DriverStage, UnderWslAMissingOrOldDriverIsMendedOnTheWindowsSide) {
  m_facts = {.wsl = true};
  const Report probe{{{"driver", CheckStatus::fail, "no GPU driver was found"}}};
  EXPECT_THAT(driver_checks(probe, {.files = m_files, .facts = m_facts}).front().detail,
              HasSubstr("provision.exe apply windows-driver"));
  m_expected.least_cuda = Version::parse(Scheme::dotted, "13.0");
  EXPECT_THAT(fault("driver.version", true), HasSubstr("provision.exe apply windows-driver"));
}

TEST_F(DriverStage, ComparesLibraryModuleAndStack) {
  m_facts.driver = "530.30.02";
  EXPECT_THAT(fault("driver.version", false), HasSubstr("the module is 530.30.02"));
  EXPECT_EQ(fault("driver.version", true), "");  // Forward compatibility.
  m_expected.least_driver = Version::parse(Scheme::dotted, "570");
  EXPECT_THAT(fault("driver.version", true), HasSubstr("the recipe installs 570"));
}

}  // namespace
}  // namespace provision::verify
