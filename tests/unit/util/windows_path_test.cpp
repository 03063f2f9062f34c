#include <gtest/gtest.h>

#include "util/error.hpp"
#include "util/path.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

TEST(WindowsPath, IsSpelledNatively) {
  EXPECT_EQ(Path("c:/Program Files//x/./y/..").str(), R"(C:\Program Files\x)");
  EXPECT_EQ((Path(R"(C:\a)") / R"(b\c/d)").str(), R"(C:\a\b\c\d)");
  EXPECT_EQ(Path(R"(\\server\share/a\)").str(), R"(\\server\share\a)");
}

TEST(WindowsPath, StopsAtItsDriveOrShare) {
  EXPECT_EQ(Path(R"(D:\a\..\..)").str(), R"(D:\)");
  EXPECT_EQ(Path(R"(\\server\share\..\b)").str(), R"(\\server\share\b)");
  EXPECT_TRUE(Path(R"(\\server\share)").is_root());
  EXPECT_TRUE(Path(R"(D:\a)").parent().is_root());
  EXPECT_EQ(Path(R"(D:\a\b)").parts(), (Strings{"a", "b"}));
  EXPECT_EQ((Path(R"(D:\a)") / "/b").str(), R"(D:\b)");
  EXPECT_EQ((Path(R"(D:\a)") / "E:/b").str(), R"(E:\b)");
}

TEST(WindowsPath, ComparesWithoutCase) {
  EXPECT_EQ(Path(R"(C:\Users\Žofie\Åя)"), Path("c:/USERS/žOFIE/åЯ"));
  EXPECT_TRUE(Path(R"(C:\users\a)").is_within(Path(R"(C:\Users)")));
  EXPECT_FALSE(Path(R"(C:\Users2)").is_within(Path(R"(C:\Users)")));
  EXPECT_FALSE(Path(R"(D:\Users)").is_within(Path(R"(C:\)")));
  EXPECT_NE(Path("/a"), Path("/A"));
}

TEST(WindowsPath, RefusesStreamsDevicesAndADriveWithNoRoot) {
  for (const char* text : {"C:x", R"(C:\a:b)", R"(\\.\pipe\x)", R"(\\?\C:\x)", R"(\\server)"}) {
    EXPECT_THROW(Path{text}, Error) << text;
    EXPECT_THROW(Path(R"(C:\)") / text, Error) << text;
  }
}

TEST(WindowsPath, ReplacesALinuxFolderOnlyWhereAPersonWroteIt) {
  EXPECT_EQ((Path("/srv") / R"(C:\x)").str(), R"(/srv/C:\x)");
  EXPECT_EQ(Path("/srv").at(R"(C:\x)").str(), R"(C:\x)");
  EXPECT_EQ(Path("/srv").at("x").str(), "/srv/x");
}

TEST(WindowsNames, FaultsAreFound) {
  for (const char* name : {"nul", "NUL.txt", "com1 .a.b", "LPT²", "a:b", "a.", "a ", "a?", "a\n"}) {
    EXPECT_NE(windows_name_fault(name), "") << name;
  }
  for (const char* name : {"null", "com10", "console.log", ".git", "a b", "é"}) {
    EXPECT_EQ(windows_name_fault(name), "") << name;
  }
}

}  // namespace
}  // namespace provision
