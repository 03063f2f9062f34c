#include "host/files.hpp"

#include <gmock/gmock.h>

#include "host/process.hpp"
#include "host/system.hpp"
#include "host/windows/walk.hpp"
#include "support/scratch_folder.hpp"

namespace provision::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

struct WindowsFiles : testing::Test {
  [[nodiscard]] Path at(std::string_view name) const { return scratch.path() / name; }
  [[nodiscard]] Strings names() const { return files.list(scratch.path()); }

  ScratchFolder scratch;
  Files files;
};

TEST_F(WindowsFiles, NamesAreUnicodeAndIgnoreCase) {
  files.write(at("Žluť 漢字.txt"), "a\r\n\x1a\n");
  EXPECT_EQ(files.read(at("žLUŤ 漢字.TXT")), "a\r\n\x1a\n");
  EXPECT_THAT(names(), ElementsAre("Žluť 漢字.txt"));
}

TEST_F(WindowsFiles, APathMayBeLongerThan260Characters) {
  const std::string part(120, 'x');
  const Path file = at(part) / part / part / "file";
  files.make_folders(file.parent());
  files.write(file, "deep");
  EXPECT_EQ(files.read(file), "deep");
  EXPECT_TRUE(files.may_write_in(file.parent()));
  EXPECT_GT(files.free_space(file.parent()), 0);
  EXPECT_EQ(file_system_of(file), file_system_of(at("missing")));
  files.remove_tree(at(part));
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(WindowsFiles, NothingShowsBeforeTheCommitOrStaysWithoutOne) {
  files.write(at("a"), "old");
  files.begin_write(at("a"), {})->write("dropped");
  EXPECT_THAT(names(), ElementsAre("a"));
  const auto file = files.begin_write(at("a"), {});
  file->write("new");
  EXPECT_EQ(files.read(at("a")), "old");
  file->commit(true, 1'600'000'000);
  EXPECT_EQ(files.read(at("a")), "new");
  EXPECT_EQ(files.inspect(at("a")).modified, 1'600'000'000);
}

TEST_F(WindowsFiles, AReadOnlyFileIsReplacedAndStaysSoAndCanBeRemoved) {
  files.write(at("a"), "old");
  ASSERT_TRUE(SetFileAttributesW(long_name(at("a")).c_str(), FILE_ATTRIBUTE_READONLY));
  files.write(at("a"), "new");
  EXPECT_EQ(files.read(at("a")), "new");
  EXPECT_TRUE(GetFileAttributesW(long_name(at("a")).c_str()) & FILE_ATTRIBUTE_READONLY);
  files.remove(at("a"));
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(WindowsFiles, AFileThatIsHeldIsLeftAndTheErrorSaysWhy) {
  files.write(at("a"), "old");
  const Handle held = open_itself(at("a"), GENERIC_READ, FILE_SHARE_READ);
  EXPECT_THAT([&] { files.write(at("a"), "new"); },
              ThrowsMessage<Error>(HasSubstr("another program is using it")));
  EXPECT_EQ(files.read(at("a")), "old");
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(WindowsFiles, ALoadedDllIsPutAside) {
  files.write(at("a.dll"), files.read(own_executable().parent() / "zlib.dll").value());
  const std::shared_ptr<void> loaded(LoadLibraryW(long_name(at("a.dll")).c_str()), FreeLibrary);
  ASSERT_TRUE(loaded);
  files.write(at("a.dll"), "new");
  EXPECT_EQ(files.read(at("a.dll")), "new");
}

TEST_F(WindowsFiles, NamesThatOtherProgramsCouldNotOpenAreNotMade) {
  for (const char* name : {"NUL", "aux.txt", "a.", "a ", "a?"}) {
    EXPECT_THROW(files.write(at(name), ""), Error) << name;
    EXPECT_THROW(files.make_folders(at(name) / "b"), Error) << name;
  }
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(WindowsFiles, ALinuxPathNamesNothingUnlessThereIsARoot) {
  EXPECT_FALSE(files.inspect(Path("/windows")).exists());
  EXPECT_THAT([&] { files.write(Path("/a"), ""); },
              ThrowsMessage<Error>(HasSubstr("is not a path on Windows")));
  const Files below(scratch.path());
  below.write(Path("/../a"), "text");
  EXPECT_EQ(files.read(at("a")), "text");
  EXPECT_THROW(below.write(scratch.path().parent() / "outside", ""), Error);
}

TEST_F(WindowsFiles, AFolderCannotBeSwappedWhileAFileIsWrittenInIt) {
  files.make_folders(at("a"));
  const auto file = files.begin_write(at("a/b"), {});
  EXPECT_FALSE(MoveFileW(long_name(at("a")).c_str(), long_name(at("c")).c_str()));
}

TEST_F(WindowsFiles, FilesAndFoldersDoNotReplaceEachOther) {
  files.make_folders(at("folder"));
  files.write(at("file"), "");
  EXPECT_THAT([&] { files.write(at("folder"), ""); },
              ThrowsMessage<Error>(HasSubstr("it is a folder")));
  EXPECT_THAT([&] { files.make_folders(at("file/below")); },
              ThrowsMessage<Error>(HasSubstr("in its place")));
}

TEST_F(WindowsFiles, ReplacingLeavesAHardLinkItsData) {
  files.write(at("a"), "old");
  files.make_hard_link(at("b"), at("a"));
  files.write(at("a"), "new");
  EXPECT_EQ(files.read(at("b")), "old");
}

TEST_F(WindowsFiles, AppendingGoesOnFromTheEnd) {
  files.open_for_append(at("a"))->write("one");
  const auto file = files.open_for_append(at("a"));
  file->write("two");
  EXPECT_EQ(files.read(at("a")), "onetwo");
  file->truncate();
  file->write("three");
  EXPECT_EQ(files.read(at("a")), "three");
}

TEST_F(WindowsFiles, ALockKeepsAnotherProcessOutUntilItIsDropped) {
  auto lock = files.try_lock(at("lock"));
  const Path puppet = own_executable().parent() / "puppet.exe";
  EXPECT_EQ(run({{{puppet.str(), "hold", at("lock").str()}}}).out, "taken\n");
  EXPECT_TRUE(files.lock_holder(at("lock")));
  lock.reset();
  EXPECT_FALSE(files.lock_holder(at("lock")));
}

}  // namespace
}  // namespace provision::host
