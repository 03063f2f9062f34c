#include "host/files.hpp"

#include <sys/xattr.h>

#include <array>

#include "host/system.hpp"
#include "privileges.hpp"
#include "support/scratch_folder.hpp"

namespace provision::host {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* k_acl = "system.posix_acl_access";
// The kernel stores this for: owner rw, user 4242 r, group none, mask r, others none.
constexpr std::string_view k_acl_value{
    "\2\0\0\0"
    "\1\0\6\0\377\377\377\377"
    "\2\0\4\0\222\020\0\0"
    "\4\0\0\0\377\377\377\377"
    "\20\0\4\0\377\377\377\377"
    "\40\0\0\0\377\377\377\377",
    44};

class FilesTest : public testing::Test {
 protected:
  [[nodiscard]] std::string real(const char* path) const { return scratch.path().str() + path; }

  // Returns the mode and the owner, as in "0644 0:0".
  [[nodiscard]] std::string rights(const char* path) const {
    const FileState state = files.inspect(Path(path));
    return state.mode.str() + " " + std::to_string(state.uid) + ":" + std::to_string(state.gid);
  }
  [[nodiscard]] std::string mode(const char* path) const { return rights(path).substr(0, 4); }

  void set_attribute(const char* path, const char* name, std::string_view value) const {
    ASSERT_EQ(setxattr(real(path).c_str(), name, value.data(), value.size(), 0), 0);
  }
  [[nodiscard]] std::string attribute(const char* path, const char* name) const {
    std::array<char, 256> value{};
    const ssize_t size = getxattr(real(path).c_str(), name, value.data(), value.size());
    return size < 0 ? "none" : std::string(value.data(), size);
  }

  // Makes /home, which is the guest's.
  [[nodiscard]] Files as_guest() const {
    files.set_permissions(Path(), {.mode = k_folder_mode});
    files.make_folders(Path("/home"), {.uid = k_guest.uid, .gid = k_guest.gid});
    return files.as(k_guest);
  }

  ScratchFolder scratch;
  Files files{scratch.path()};
  Path file{"/file"};
};

TEST_F(FilesTest, LinksCannotLeaveTheRoot) {
  const ScratchFolder outside;
  files.make_folders(outside.path());
  files.make_link(Path("/absolute"), outside.path().str());
  files.make_link(Path("/upward"), "../../../../../.." + outside.path().str());

  files.write(Path("/absolute/a"), "1");
  files.write(Path("/upward/b"), "2");

  EXPECT_THAT(Files().list(outside.path()), IsEmpty());
  EXPECT_THAT(files.list(Path("/upward")), ElementsAre("a", "b"));
  EXPECT_EQ(files.resolve(Path("/upward/a")), outside.path() / "a");
}

TEST_F(FilesTest, NeitherReadsNorReplacesAFifo) {
  ASSERT_EQ(mkfifo(real("/file").c_str(), 0600), 0);
  EXPECT_EQ(files.inspect(file).type, FileType::other);
  EXPECT_THAT([&] { return files.read(file); }, fails_with("not a regular file"));
  EXPECT_THAT([&] { files.write(file, ""); }, fails_with("not a regular file"));
  EXPECT_THAT([&] { return files.open_for_append(file); }, fails_with("not a regular file"));
}

TEST_F(FilesTest, ReadsToTheEndWhateverTheStatedSize) {
  const std::string large = std::string(1'000'000, 'x') + "end";
  files.write(file, large);
  EXPECT_EQ(files.hash(file), Sha256::of(large));
  EXPECT_EQ(files.read_start(file, 5000), large.substr(0, 5000));
  EXPECT_THAT(Files().read(Path("/proc/self/stat")).value(),
              testing::StartsWith(std::to_string(own_pid()) + " ("));
}

// Outside a tree, reading takes shortcuts.
TEST_F(FilesTest, TheWholeMachineShowsWhatATreeShows) {
  files.make_folders(Path("/.a/empty"));
  files.write(Path("/.a/file"), "text");
  files.write(Path("/.a/..page"), std::string(4096, 'x'));
  files.make_link(Path("/.a/link"), "file");
  files.make_link(Path("/.a/dangling"), "none");
  files.make_link(Path("/b"), ".a");
  ASSERT_EQ(mkfifo(real("/.a/fifo").c_str(), 0600), 0);
  Strings paths;
  for (const std::string folder : {".a/", "b/", "none/", ".a/file/"}) {
    for (const char* name : {"file", "..page", "link", "dangling", "empty", "fifo", "none"}) {
      paths.push_back(folder + name);
    }
  }
  const auto content = [](const Files& view, const Path& path) {
    std::string text = "refused";
    best_effort([&] { text = view.read(path).value_or("missing"); });
    return text;
  };

  const Files whole;
  const auto states = whole.inspect_each(scratch.path(), paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    SCOPED_TRACE(paths[i]);
    const Path inside = Path() / paths[i];
    EXPECT_EQ(states[i].type, files.inspect(inside).type);
    EXPECT_EQ(states[i].link_target, files.inspect(inside).link_target);
    EXPECT_EQ(content(whole, scratch.path() / paths[i]), content(files, inside));
    EXPECT_EQ(whole.follow(scratch.path() / paths[i]).type,
              files.inspect(files.resolve(inside)).type);
  }
  EXPECT_EQ(content(whole, scratch.path() / "b/link"), "text");
  EXPECT_EQ(content(whole, scratch.path() / ".a/fifo"), "refused");
  EXPECT_EQ(std::ranges::count(states, FileType::missing, &FileState::type), 16);
}

TEST_F(FilesTest, WritesTheLongestName) {
  const std::string name(255, 'n');
  files.write(Path() / name, "x");
  EXPECT_THAT(files.list(Path()), ElementsAre(name));
}

TEST_F(FilesTest, ModesIgnoreTheUmask) {
  const mode_t before = umask(0777);
  files.make_folders(Path("/a/b"), {.mode = Mode{01770}});
  files.write(file, "");
  const auto log = files.open_for_append(Path("/log"));
  const Path unique = files.make_unique_folder(Path("/a"), "u-");
  umask(before);
  files.make_folders(Path("/a/b"), {.mode = Mode{0700}});

  EXPECT_EQ(mode("/a"), "0755");
  EXPECT_EQ(mode("/a/b"), "1770");
  EXPECT_EQ(mode("/file"), "0644");
  EXPECT_EQ(mode("/log"), "0600");
  EXPECT_EQ(mode(unique.str().c_str()), "0700");
  EXPECT_THAT(unique.str(), testing::StartsWith("/a/u-"));
  EXPECT_NE(files.make_unique_folder(Path("/a"), "u-"), unique);
}

TEST_F(FilesTest, AReplacedFileKeepsItsModeAclAndAttributes) {
  files.write(file, "old");
  set_attribute("/file", "user.note", "kept");
  set_attribute("/file", k_acl, k_acl_value);
  files.write(file, "new");
  EXPECT_EQ(mode("/file"), "0640");
  EXPECT_EQ(attribute("/file", k_acl), k_acl_value);

  files.set_permissions(file, {.mode = Mode{0440}});
  files.write(file, "newer", {.mode = Mode{04750}});
  EXPECT_EQ(mode("/file"), "4750");
  EXPECT_EQ(attribute("/file", "user.note"), "kept");
}

TEST_F(FilesTest, AReplacedFileGainsNoAclFromItsFolder) {
  files.write(file, "old");
  set_attribute("/", "system.posix_acl_default", k_acl_value);
  files.write(file, "new");
  EXPECT_EQ(attribute("/file", k_acl), "none");
}

TEST_F(FilesTest, StopsAtABindMountAndKnowsAReadOnlyOne) {
  REQUIRE_ROOT();
  files.make_folders(Path("/data/precious"));
  files.make_folders(Path("/tree/mounted"));
  with_private_mounts([&] {
    const std::string point = real("/tree/mounted");
    ASSERT_EQ(mount(real("/data").c_str(), point.c_str(), nullptr, MS_BIND, nullptr), 0);
    const Files view(scratch.path());
    EXPECT_THAT([&] { view.remove_tree(Path("/tree")); }, fails_with("mount point"));
    EXPECT_TRUE(view.may_write_in(Path("/tree/mounted/new")));
    ASSERT_EQ(mount(nullptr, point.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr), 0);
    EXPECT_FALSE(view.may_write_in(Path("/tree/mounted/new")));
  });
  EXPECT_THAT(files.list(Path("/data")), ElementsAre("precious"));
}

TEST_F(FilesTest, MeasuresTheNearestFolderAndReportsAFullDisk) {
  REQUIRE_ROOT();
  with_private_mounts([&] {
    ASSERT_EQ(mount("tmpfs", real("").c_str(), "tmpfs", 0, "size=1m"), 0);
    const Files small(scratch.path());
    EXPECT_EQ(small.free_space(Path("/not/there")), 1024 * 1024);
    small.write(file, "old");
    EXPECT_THAT([&] { small.write(file, std::string(2'000'000, 'x')); }, fails_with("No space"));
    EXPECT_EQ(small.read(file), "old");
    EXPECT_THAT(small.list(Path()), ElementsAre("file"));
  });
}

TEST_F(FilesTest, AnotherProcessSeesWhoHoldsALock) {
  EXPECT_FALSE(files.lock_holder(file));
  auto lock = files.try_lock(file);
  ASSERT_NE(lock, nullptr);
  in_own_process([&] {
    EXPECT_EQ(files.try_lock(file), nullptr);
    EXPECT_EQ(files.lock_holder(file).value().pid, getppid());
    EXPECT_THAT(files.lock_holder(file).value().program, testing::HasSubstr("test_host"));
  });
  lock.reset();
  in_own_process([&] { EXPECT_FALSE(files.lock_holder(file)); });
}

TEST_F(FilesTest, RootKeepsItsRightsAfterAskingForAUser) {
  REQUIRE_ROOT();
  const Files guest = as_guest();
  EXPECT_TRUE(guest.may_write_in(Path("/home")));
  EXPECT_EQ(getuid(), 0);
  files.write(Path("/home/given"), "", {.uid = 7});
  EXPECT_EQ(rights("/home/given"), "0644 7:0");
}

TEST_F(FilesTest, RootActingAsAUserKeepsOrSetsAnotherOwner) {
  REQUIRE_ROOT();
  const Files guest = as_guest();
  files.write(Path("/home/roots"), "old", {.mode = Mode{04700}});
  set_attribute("/home/roots", "user.note", "kept");
  guest.write(Path("/home/roots"), "new");
  guest.make_folders(Path("/home/folder"), {.uid = 7, .gid = 8});
  guest.make_link(Path("/home/link"), "roots", {.uid = 7});

  EXPECT_EQ(rights("/home/roots"), "4700 0:0");
  EXPECT_EQ(attribute("/home/roots", "user.note"), "kept");
  EXPECT_EQ(rights("/home/folder"), "0755 7:8");
  EXPECT_EQ(rights("/home/link"), "0777 7:4243");
  files.set_permissions(Path("/home/roots"), {.uid = 7});
  EXPECT_EQ(rights("/home/roots"), "0700 7:0");
}

TEST_F(FilesTest, NewThingsTakeTheGroupOfASetgidFolder) {
  REQUIRE_ROOT();
  const Files guest = as_guest();
  files.set_permissions(Path("/home"), {.mode = Mode{02775}, .gid = 77});
  const mode_t before = umask(077);
  guest.make_folders(Path("/home/a/b"));
  umask(before);
  guest.write(Path("/home/a/b/f"), "");
  EXPECT_EQ(rights("/home/a/b"), "2755 4242:77");
  EXPECT_EQ(rights("/home/a/b/f"), "0644 4242:77");
}

TEST_F(FilesTest, AnOrdinaryUserLeavesAFileWhoseOwnerCannotBeKept) {
  REQUIRE_ROOT();
  const Files guest = as_guest();
  files.write(Path("/home/roots"), "old");
  in_own_process([&] {
    become_guest();
    EXPECT_THAT([&] { files.write(Path("/home/roots"), "new"); }, fails_with("belong to user 0"));
    EXPECT_THAT([&] { files.make_folders(Path("/home/a"), {.uid = 0}); }, fails_with("only root"));
    EXPECT_THAT([&] { return files.as(User{.name = "root"}); }, fails_with("only root can"));
  });
  EXPECT_EQ(guest.read(Path("/home/roots")), "old");
  EXPECT_THAT(guest.list(Path("/home")), ElementsAre("roots"));
}

}  // namespace
}  // namespace provision::host
