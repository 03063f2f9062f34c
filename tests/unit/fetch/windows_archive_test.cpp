#include <gmock/gmock.h>

#include "fetch/archive_index.hpp"
#include "fetch/problems_of.hpp"
#include "fetch/sample_archive.hpp"
#include "fetch/unpack.hpp"
#include "fetch/url.hpp"
#include "support/scratch_folder.hpp"

namespace provision::fetch {
namespace {

using testing::HasSubstr;

struct WindowsArchives : testing::Test {
  std::string refusal(const std::vector<Sample>& samples, const char* format = "zip") const {
    host::Files().write(file, make_archive(samples, format));
    return problems_of([&] { place(index_archive(file), layout); });
  }

  ScratchFolder scratch;
  Path file = scratch.path() / "archive";
  ArchiveLayout layout{.destination = Path(R"(C:\Tools)")};
};

TEST_F(WindowsArchives, NamesThatWindowsWouldMisreadAreRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"C:/Windows/a.dll", "names a drive or a stream"},
      {"C:a.dll", "names a drive or a stream"},
      {"bin/a.dll:stream", "names a drive or a stream"},
      {R"(..\a.dll)", "would land outside"},
      {R"(bin/..\..\a.dll)", "would land outside"},
      {R"(\\server\share\a.dll)", "would land outside"},
      {"bin/NUL", "is a device's name"},
      {"com1.txt/a", "is a device's name"},
      {"bin/a.dll.", "ends with a dot or a space"},
      {"bin /a.dll", "ends with a dot or a space"},
      {"bin/a|b", "has the character '|'"}};
  for (const auto& [name, reason] : cases) {
    for (const char* format : {"zip", "gnutar"}) {
      EXPECT_THAT(refusal({{"fine", "a"}, {name, "b"}}, format), HasSubstr(reason)) << name;
    }
  }
}

TEST_F(WindowsArchives, StrippingDoesNotHideADrive) {
  layout.strip = 1;
  EXPECT_THAT(refusal({{"C:/a.dll", "a"}}), HasSubstr("names a drive"));
}

TEST_F(WindowsArchives, NamesThatDifferOnlyByCaseAreRefused) {
  EXPECT_THAT(refusal({{"a.dll", "a"}, {"A.DLL", "b"}}), HasSubstr("differs only by case"));
  EXPECT_THAT(refusal({{"bin/a", "a"}, {"Bin/b", "b"}}), HasSubstr("differs only by case"));
}

TEST_F(WindowsArchives, ALinkIsRefused) {
  EXPECT_THAT(refusal({soft_link("a", "b")}, "gnutar"), HasSubstr("is a symbolic link"));
}

TEST_F(WindowsArchives, LinuxTakesSuchNames) {
  host::Files().write(file, make_archive({{"NUL", "a"}, {"nul", "b"}, {"a:b.", "c"}}));
  EXPECT_EQ(place(index_archive(file), {.destination = Path("/opt")}).size(), 3);
}

TEST(WindowsUrl, HoldsADrive) {
  const Path path(R"(C:\Program Files\é#.zip)");
  EXPECT_EQ(file_url(path), "file:///C:/Program%20Files/%C3%A9%23.zip");
  EXPECT_EQ(local_path_of(file_url(path)), path);
}

}  // namespace
}  // namespace provision::fetch
