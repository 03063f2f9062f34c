// No yum can run where the tests do. These texts follow its source: listTransaction(), listPkgs()
// and reportDownloadSize() in output.py, installPkgs() in cli.py, and the versionlock plug-in.
#include <gtest/gtest.h>

#include "host/files.hpp"
#include "packages/dnf/order.hpp"
#include "packages/dnf/output.hpp"
#include "support/scratch_folder.hpp"

namespace provision {
namespace {

RpmTool yum() {
  return rpm_tool({.package_manager = "yum"});
}

Strings specs_of(const std::vector<RpmBuild>& builds) {
  Strings specs;
  std::ranges::transform(builds, std::back_inserter(specs), &RpmBuild::spec);
  return specs;
}

TEST(Yum, ATableGivesEachChange) {
  const RpmTable table = parse_table(R"(Resolving Dependencies
--> Running transaction check
---> Package driver.x86_64 1:387.26-2.el7 will be installed

Dependencies Resolved

================================================================================
 Package              Arch         Version                  Repository     Size
================================================================================
Installing:
 driver               x86_64       1:387.26-2.el7           cuda          2.4 M
     replacing  legacy.noarch 1.0-1
Updating:
 tool                 noarch       2.0-1                    base           81  
Downgrading:
 libs                 i686         1.0-1                    base          5.9 k
Installing for dependencies:
 a-name-that-is-longer-than-its-column
                      x86_64       8.0.61-1                 cuda          113 M
Removing for dependencies:
 app                  noarch       1.0-1                    @base          25  
Skipped (dependency problems):
 broken               noarch       1.0-1                    base          5.9 k

Transaction Summary
================================================================================
Install  1 Package (+1 Dependent package)

Total download size: 1.5 G
Exiting on user command
)");
  EXPECT_EQ(specs_of(table.added),
            (Strings{"driver-1:387.26-2.el7.x86_64",
                     "a-name-that-is-longer-than-its-column-8.0.61-1.x86_64"}));
  EXPECT_EQ(specs_of(table.replacing), (Strings{"tool-2.0-1.noarch", "libs-1.0-1.i686"}));
  EXPECT_EQ(specs_of(table.removed), (Strings{"legacy-1.0-1.noarch", "app-1.0-1.noarch"}));
  EXPECT_EQ(table.sizes.download_bytes, uint64_t{3} << 29U);
}

TEST(Yum, AListGivesWhatIsAvailable) {
  EXPECT_EQ(specs_of(parse_offers(R"(Loaded plugins: fastestmirror, versionlock
Installed Packages
tool.noarch                    1.0-1                    @base
Available Packages
tool.noarch                    2.0-1                    base 
a-name-that-is-longer-than-its-column.x86_64
                               1:387.26-2.el7           cuda 
)")),
            (Strings{"tool-2.0-1.noarch",
                     "a-name-that-is-longer-than-its-column-1:387.26-2.el7.x86_64"}));
}

TEST(Yum, AMissingNameIsAFailureThoughTheRestIsSolved) {
  EXPECT_TRUE(is_solved({1, false, "Exiting on user command\n", ""}));
  const std::string unread = "Error: Failed to download metadata for repo 'local': no repomd.xml\n";
  EXPECT_FALSE(is_solved({1, false, "", unread + "Operation aborted.\n"}));
  EXPECT_TRUE(
      is_solved({1, false, "", unread + "Ignoring repositories: local\nOperation aborted.\n"}));
  EXPECT_FALSE(is_solved({1, false, "No package gone available.\nExiting on user command\n", ""}));
  EXPECT_FALSE(is_solved({0, false, "Leaving Shell\n", "Error: tool conflicts with rival\n"}));
}

TEST(Yum, SeveralVerbsMakeOneTransaction) {
  const RpmOrder order{.install = {"a"}, .downgrade = {"b-1-1.noarch"}};
  EXPECT_EQ(order.script(yum()), (Strings{"install a", "downgrade b-1-1.noarch", "run"}));
  EXPECT_TRUE(includes(order.command(yum(), RpmRun::real), "shell"));
}

TEST(Yum, LocksStartWithTheEpoch) {
  const ScratchFolder scratch;
  const host::Files files(scratch.path());
  files.make_folders(yum().plugin_folder);
  files.write(yum().configuration, "[main]\nplugins=1\n");
  files.write(yum().plugin_folder / "versionlock.conf", "[main]\nenabled = 1\nlocklist = /list\n");
  files.write(Path("/list"), "# Mine\n0:cuda-8-0-8.0.61-1.*\n!0:cuda-8-0-9-1.*\n");
  VersionLocks locks(yum(), files);
  EXPECT_TRUE(locks.holds("cuda-8-0", "8.0.61-1"));
  EXPECT_FALSE(locks.has("cuda"));
  locks.release([](const std::string& name) { return name == "cuda-8-0"; });
  locks.add("driver", "1:387.26-2.el7");
  EXPECT_EQ(locks.str(), "# Mine\n!0:cuda-8-0-9-1.*\n1:driver-387.26-2.el7.*\n");
}

}  // namespace
}  // namespace provision
