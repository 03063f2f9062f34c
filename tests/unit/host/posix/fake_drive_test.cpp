// The engine's crash tests prove something only if the fake loses what a real disk may lose.

#include "privileges.hpp"
#include "support/fake_disk.hpp"

namespace provision::host {
namespace {

// Makes some synced and some unsynced changes, and returns each file that the fault leaves.
Strings files_after(Fault fault) {
  FakeDrive drive;
  const Files files = files_on(drive);
  files.write(Path("/synced"), "whole");
  const auto log = files.open_for_append(Path("/log"));
  log->write("first");
  log->sync();
  log->write(" second");
  const auto unsynced = files.begin_write(Path("/unsynced"), {});
  unsynced->write("whole");
  unsynced->commit(false, std::nullopt);
  drive.fail_now(fault);
  drive.restart();
  Strings left;
  for (const auto& name : files.list(Path())) {
    left.push_back(name + "=" + files.read(Path() / name).value());
  }
  return left;
}

TEST(FakeDriveTest, LosesOnlyWhatWasNotSynced) {
  EXPECT_EQ(files_after(Fault::kill),
            (Strings{"log=first second", "synced=whole", "unsynced=whole"}));
  EXPECT_EQ(files_after(Fault::power_cut), (Strings{"log=first", "synced=whole"}));
  EXPECT_EQ(files_after(Fault::late_power_cut),
            (Strings{"log=first", "synced=whole", "unsynced="}));
}

TEST(FakeDriveTest, AFullDiskTearsOneWrite) {
  FakeDrive drive;
  const auto log = files_on(drive).open_for_append(Path("/log"));
  drive.fail_at(2, Fault::full_disk);
  log->write("ab");
  EXPECT_THAT([&] { log->write("cdef"); }, fails_with("No space"));
  log->write("gh");
  EXPECT_EQ(files_on(drive).read(Path("/log")), "abcdgh");
}

TEST(FakeDriveTest, AKilledWriterCannotCleanUp) {
  FakeDrive drive;
  const Files files = files_on(drive);
  drive.fail_at(2, Fault::kill);
  EXPECT_THROW(files.write(Path("/file"), "text"), Error);
  drive.restart();
  EXPECT_THAT(files.list(Path()), testing::ElementsAre(testing::StartsWith(".provision-")));
}

}  // namespace
}  // namespace provision::host
