// Each of these cases runs on the real disk and on the fake, so that the two cannot drift apart.

#include "privileges.hpp"
#include "support/fake_disk.hpp"
#include "support/scratch_folder.hpp"

namespace provision::host {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class DiskContract : public testing::TestWithParam<std::string> {
 protected:
  // Returns the mode and the owner, as in "0644 0:0".
  [[nodiscard]] std::string rights(const char* path) const {
    const FileState state = files.inspect(Path(path));
    return state.mode.str() + " " + std::to_string(state.uid) + ":" + std::to_string(state.gid);
  }
  [[nodiscard]] std::string mode(const char* path) const { return rights(path).substr(0, 4); }

  // Makes /home, which is the guest's.
  [[nodiscard]] Files as_guest() const {
    files.set_permissions(Path(), {.mode = k_folder_mode});
    files.make_folders(Path("/home"), {.uid = k_guest.uid, .gid = k_guest.gid});
    return files.as(k_guest);
  }

  FakeDrive drive;
  ScratchFolder scratch;
  Files disk = GetParam() == "real" ? Files() : files_on(drive);
  Path root = GetParam() == "real" ? scratch.path() : disk.make_unique_folder(Path(), "root-");
  Files files = disk.rooted_at(root);
  Path file{"/file"};
};

INSTANTIATE_TEST_SUITE_P(Disks, DiskContract, testing::Values("real", "fake"),
                         [](const auto& each) { return each.param; });

TEST_P(DiskContract, LinksResolveInsideTheRoot) {
  files.make_folders(Path("/tree/etc"));
  const Files tree = disk.rooted_at(root / "tree");
  tree.make_link(Path("/absolute"), "/etc");
  tree.make_link(Path("/upward"), "../etc");
  tree.write(Path("/absolute/a"), "");
  tree.write(Path("/upward/b"), "");
  EXPECT_THAT(files.list(Path("/tree/etc")), ElementsAre("a", "b"));
  EXPECT_THAT([&] { return disk.rooted_at(root / "gone"); }, fails_with("cannot open the folder"));
}

TEST_P(DiskContract, ReadsFilesAndRefusesFolders) {
  files.write(file, "content");
  files.make_folders(Path("/folder"));
  EXPECT_EQ(files.read_start(file, 3), "con");
  EXPECT_EQ(files.inspect(file).size, 7U);
  EXPECT_EQ(files.hash(file), Sha256::of("content"));
  EXPECT_THAT([&] { return files.hash(Path("/gone")); }, fails_with("No such file"));
  EXPECT_THAT([&] { return files.read(Path("/folder")); }, fails_with("it is a folder"));
  EXPECT_THAT([&] { files.write(Path("/folder"), ""); }, fails_with("it is a folder"));
}

TEST_P(DiskContract, NewThingsGetTheirDefaultModes) {
  files.make_folders(Path("/a/b"), {.mode = Mode{0750}});
  files.make_folders(Path("/a/b"), {.mode = Mode{0700}});
  files.write(file, "");
  const auto lock = files.try_lock(Path("/lock"));
  const Path unique = files.make_unique_folder(Path("/a"), "u-");
  EXPECT_NE(lock, nullptr);
  EXPECT_EQ(mode("/a"), "0755");
  EXPECT_EQ(mode("/a/b"), "0750");
  EXPECT_EQ(mode("/file"), "0644");
  EXPECT_EQ(mode("/lock"), "0600");
  EXPECT_EQ(mode(unique.str().c_str()), "0700");
  EXPECT_NE(files.make_unique_folder(Path("/a"), "u-"), unique);
}

TEST_P(DiskContract, OverwritingReachesHardLinksAndReplacingSplitsThem) {
  const Path twin("/twin");
  files.write(file, "long and old", {.mode = Mode{0640}});
  files.make_hard_link(twin, file);
  const auto overwrite = files.begin_overwrite(file, 3, {});
  overwrite->write("new");
  EXPECT_EQ(files.read(twin), "newg and old");
  overwrite->commit(true, std::nullopt);
  EXPECT_EQ(files.read(twin), "new");
  EXPECT_EQ(files.inspect(twin).names, 2U);

  files.write(file, "newer");
  EXPECT_EQ(files.read(twin), "new");
  EXPECT_EQ(files.inspect(twin).names, 1U);
  EXPECT_EQ(mode("/file"), "0640");
}

TEST_P(DiskContract, ARenamedFolderTakesItsFilesAlong) {
  files.make_folders(Path("/a/b"));
  files.write(Path("/a/b/c"), "x");
  files.rename(Path("/a"), Path("/z"));
  EXPECT_EQ(files.read(Path("/z/b/c")), "x");
  EXPECT_THAT([&] { files.rename(Path("/a"), Path("/y")); }, fails_with("No such file"));
}

TEST_P(DiskContract, ResolvesLinksAsTheKernelWouldAndKeepsMissingParts) {
  files.make_folders(Path("/a/b"));
  files.make_link(Path("/deep"), "a/b");
  files.make_link(Path("/beside"), "deep/../gone/x");
  files.make_link(Path("/detour"), "gone/../deep");

  EXPECT_EQ(files.resolve(Path("/beside/y")).str(), "/a/gone/x/y");
  EXPECT_EQ(files.resolve(Path("/detour")).str(), "/a/b");
  EXPECT_EQ(files.inspect(Path("/deep")).link_target, "a/b");
  EXPECT_EQ(files.follow(Path("/deep")).type, FileType::directory);
  EXPECT_EQ(files.inspect(Path()).type, FileType::directory);
  EXPECT_FALSE(files.follow(Path("/beside")).exists());
}

TEST_P(DiskContract, ALoopOfLinksIsAnError) {
  files.make_link(file, "file");
  EXPECT_THAT([&] { return files.read(file); }, fails_with("cannot read /file: Too many levels"));
  EXPECT_THAT([&] { return files.resolve(file / "x"); }, fails_with("Too many levels"));
}

TEST_P(DiskContract, AFileOnTheWayMeansMissingToReadersAndFailsWriters) {
  files.write(file, "");
  EXPECT_FALSE(files.inspect(file / "x").exists());
  EXPECT_EQ(files.read(file / "x"), std::nullopt);
  EXPECT_THAT(files.list(file), IsEmpty());
  EXPECT_FALSE(files.may_write_in(file / "x"));
  EXPECT_THAT([&] { files.write(file / "x", ""); },
              fails_with("cannot write /file/x: /file is not a folder"));
  EXPECT_THAT([&] { files.make_folders(file / "x"); },
              fails_with("/file: a file or a broken link"));
  EXPECT_THAT([&] { files.write(Path("/a/b/c"), ""); }, fails_with("there is no folder /a"));
}

TEST_P(DiskContract, AWriteShowsOnlyOnceCommitted) {
  files.write(file, "old");
  auto abandoned = files.begin_write(file, {});
  abandoned->write("half");
  EXPECT_EQ(mode(("/" + files.list(Path()).front()).c_str()), "0600");
  abandoned.reset();
  EXPECT_EQ(files.read(file), "old");
  EXPECT_THAT(files.list(Path()), ElementsAre("file"));

  const auto next = files.begin_write(file, {});
  next->write("new");
  next->commit(false, 1234567);
  files.sync(file);
  EXPECT_EQ(files.read(file), "new");
  EXPECT_EQ(files.inspect(file).modified, 1234567);
}

TEST_P(DiskContract, WritersDoNotFollowALastLink) {
  files.write(file, "kept");
  const Path link("/link");
  files.make_link(link, "file");
  files.set_permissions(link, {.mode = Mode{0600}});
  EXPECT_THAT([&] { return files.open_for_append(link); }, fails_with("it is a link"));
  files.write(link, "new");
  EXPECT_EQ(files.inspect(link).type, FileType::regular);
  EXPECT_EQ(files.read(file), "kept");
  EXPECT_EQ(mode("/file"), "0644");
}

TEST_P(DiskContract, FixesAndReplacesAFileThatItCannotRead) {
  files.write(file, "old", {.mode = Mode{0}});
  files.write(file, "new");
  EXPECT_EQ(mode("/file"), "0000");
  files.set_permissions(file, {.mode = k_file_mode});
  EXPECT_EQ(files.read(file), "new");
}

TEST_P(DiskContract, LinksRenamesAndAppends) {
  files.write(Path("/first"), "a");
  files.rename(Path("/first"), file);
  files.make_hard_link(Path("/twin"), file);
  files.make_hard_link(Path("/twin"), file);
  const auto log = files.open_for_append(file);
  log->write("b");
  EXPECT_EQ(files.read(Path("/twin")), "ab");
  log->truncate();
  log->write("c");
  log->sync();
  EXPECT_EQ(files.read(file), "c");
  EXPECT_THAT(files.list(Path()), ElementsAre("file", "twin"));
}

TEST_P(DiskContract, RemovesATreeButNotWhatItLinksTo) {
  files.make_folders(Path("/kept/inner"));
  files.make_folders(Path("/tree/locked"));
  files.make_link(Path("/tree/locked/link"), "/kept");
  files.set_permissions(Path("/tree/locked"), {.mode = Mode{0555}});

  EXPECT_THAT([&] { files.remove(Path("/tree")); }, fails_with("not empty"));
  EXPECT_THAT([&] { files.remove_tree(Path()); }, fails_with("root folder"));
  files.remove_tree(Path("/tree"));
  files.remove_tree(Path("/tree"));
  files.remove(Path("/tree/gone"));
  EXPECT_THAT(files.list(Path()), ElementsAre("kept"));
  EXPECT_THAT(files.list(Path("/kept")), ElementsAre("inner"));
}

TEST_P(DiskContract, AUserOwnsWhatIsMadeAndIsHeldToTheirRights) {
  REQUIRE_ROOT();
  const Files guest = as_guest();
  files.write(Path("/secret"), "", {.mode = Mode{0640}});
  files.make_folders(Path("/team"), {Mode{0770}, 0, 4244});
  guest.make_folders(Path("/home/a"));
  guest.write(Path("/home/a/f"), "x");
  guest.make_link(Path("/home/trap"), "/secret");

  EXPECT_EQ(rights("/home/a"), "0755 4242:4243");
  EXPECT_EQ(rights("/home/a/f"), "0644 4242:4243");
  EXPECT_THAT([&] { return guest.read(Path("/home/trap")); }, fails_with("Permission denied"));
  EXPECT_THAT([&] { guest.write(file, ""); }, fails_with("cannot write /file: Permission denied"));
  EXPECT_THAT([&] { guest.set_permissions(Path("/secret"), {.mode = k_file_mode}); },
              fails_with("not permitted"));
  EXPECT_TRUE(guest.may_write_in(Path("/team/new")));
  EXPECT_FALSE(guest.may_write_in(Path("/new")));
  guest.stream(Path("/home/a/f"), [&](std::string_view data) { files.write(file, data); });
  EXPECT_EQ(rights("/file"), "0644 0:0");
}

TEST_P(DiskContract, AUserCannotLookIntoAPrivateFolder) {
  REQUIRE_ROOT();
  const Files guest = as_guest();
  files.make_folders(Path("/private"), {.mode = k_private_folder_mode});
  EXPECT_THAT([&] { return guest.inspect(Path("/private/a")); }, fails_with("Permission denied"));
  EXPECT_THAT([&] { return guest.list(Path("/private")); }, fails_with("Permission denied"));
  EXPECT_FALSE(guest.may_write_in(Path("/private/a")));
}

TEST_P(DiskContract, AReplacedFileKeepsItsOwner) {
  REQUIRE_ROOT();
  files.write(file, "old", {Mode{0640}, 7, 8});
  files.write(file, "new");
  EXPECT_EQ(rights("/file"), "0640 7:8");
}

}  // namespace
}  // namespace provision::host
