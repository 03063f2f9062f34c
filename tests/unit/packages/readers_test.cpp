#include <gtest/gtest.h>

#include "engine/projected_view.hpp"
#include "host/files.hpp"
#include "packages/apt/output.hpp"
#include "support/scratch_folder.hpp"

namespace provision {
namespace {

TEST(AptOutput, APolicyListsVersionsButNotTheirSources) {
  const auto policies = parse_policies(
      "tool:i386:\n  Installed: 1.0\n  Candidate: 1.0\n  Version table:\n"
      "     2.0 -1\n        500 http://a.invalid ./ Packages\n"
      " *** 1.0 1001\n       1001 http://a.invalid ./ Packages\n        100 "
      "/var/lib/dpkg/status\n");
  const AptPolicy& policy = policies.at("tool:i386");
  EXPECT_EQ(policy.candidate, "1.0");
  ASSERT_EQ(policy.versions.size(), 2);
  EXPECT_EQ(policy.versions[0].priority, -1);
  EXPECT_EQ(policy.versions[1].priority, 1001);
}

TEST(AptOutput, ASimulationGivesEachPackageOnce) {
  const std::vector<PackageChange> expected{
      {"a", "", "1:2.0"}, {"b", "2.0", "2.0~rc1", "", true}, {"c", "3", ""}};
  EXPECT_EQ(
      parse_simulation("Remv c [3] [b:amd64 ]\nInst b [2.0] (2.0~rc1 Site [all])\n"
                       "Inst a (1:2.0 Site:1/stable [amd64]) []\nConf a (1:2.0 Site [amd64])\n"),
      expected);
}

TEST(AptOutput, SizesCountOnlyWhatIsDownloaded) {
  const Solution sizes = parse_sizes(
      "After this operation, 1,234.5 kB of additional disk space will be used.\n"
      "'http://a.invalid/a.deb' a.deb 700 MD5Sum:0\n'file:/b.deb' b.deb 50 MD5Sum:0\n");
  EXPECT_EQ(sizes.download_bytes, 700);
  EXPECT_EQ(sizes.disk_bytes, 1'234'500);
}

TEST(ProjectedView, ShowsTheDiskAsEarlierStepsWillLeaveIt) {
  const ScratchFolder scratch;
  const host::Files disk(scratch.path());
  disk.make_folders(Path("/v1"));
  disk.make_folders(Path("/old"));
  disk.write(Path("/v1/kept"), "on disk");
  disk.write(Path("/old/file"), "going");
  Projection projection;
  projection.files[Path("/current")] = {{.type = FileType::link, .link_target = "v1"}};
  projection.files[Path("/v1/new")] = {{FileType::regular}, "planned"};
  projection.files[Path("/old")] = {};
  const ProjectedView view(disk, projection);

  EXPECT_EQ(view.read(Path("/current/kept")), "on disk");
  EXPECT_EQ(view.read(Path("/current/new")), "planned");
  EXPECT_EQ(view.list(Path("/current")), (Strings{"kept", "new"}));
  EXPECT_EQ(view.list(Path()), (Strings{"current", "v1"}));
  EXPECT_FALSE(view.inspect(Path("/old/file")).exists());
}

}  // namespace
}  // namespace provision
