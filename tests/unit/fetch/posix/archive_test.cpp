#include <gmock/gmock.h>
#include <sys/stat.h>

#include <clocale>

#include "fetch/archive_index.hpp"
#include "fetch/problems_of.hpp"
#include "fetch/sample_archive.hpp"
#include "fetch/unpack.hpp"
#include "support/scratch_folder.hpp"

namespace provision::fetch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using Samples = std::vector<Sample>;

// The scratch folder is the root, so that an entry that escaped would still land inside it.
struct Archives : testing::Test {
  void load(const std::string& data) {
    host::Files().write(file, data);
    index = index_archive(file);
  }
  void load(const Samples& samples) { load(make_archive(samples)); }

  // Returns the paths that were announced.
  Strings fix() const {
    Strings reported;
    unpack(file, index, layout, owner, files,
           [&](const Path& path) { reported.push_back(path.str()); });
    return reported;
  }

  Strings selected() const {
    Strings names;
    for (const auto& placed : place(index, layout)) {
      names.push_back(placed.entry.name);
    }
    return names;
  }

  Strings differences() const {
    const Strings kinds{"missing ", "content ", "permissions "};
    Strings lines;
    for (const auto& found : compare(place(index, layout), layout, owner, files)) {
      lines.push_back(kinds.at(static_cast<size_t>(found.kind)) + found.placed.entry.name);
    }
    return lines;
  }

  Path at(const std::string& name) const { return layout.destination / name; }
  std::string mode_of(const std::string& name) const { return files.inspect(at(name)).mode.str(); }
  ino_t inode_of(const std::string& name) const {
    struct stat status {};
    EXPECT_EQ(lstat((scratch.path().str() + at(name).str()).c_str(), &status), 0);
    return status.st_ino;
  }

  ScratchFolder scratch;
  host::Files files{scratch.path()};
  Path file = scratch.path() / "archive";
  ArchiveIndex index;
  ArchiveLayout layout{.destination = Path("/to")};
  Permissions owner;
};

TEST_F(Archives, EachFormatUnpacksOnce) {
  const Samples samples{
      folder("./"), {"./bin//run", "#!", 0755}, soft_link("go", "bin/run"), {"nil"}};
  for (const auto& data :
       {make_archive(samples), make_archive(samples, "pax", "gzip"),
        make_archive(samples, "ustar", "bzip2"), make_archive(samples, "pax", "xz"),
        make_archive(samples, "pax", "zstd"), make_archive(samples, "zip")}) {
    load(data);
    EXPECT_THAT(fix(), UnorderedElementsAre("/to", "/to/bin", "/to/bin/run", "/to/go", "/to/nil"));
    EXPECT_EQ(files.read(at("bin/run")), "#!");
    EXPECT_EQ(files.read(at("nil")), "");
    EXPECT_EQ(mode_of("bin/run"), "0755");
    EXPECT_EQ(files.inspect(at("bin/run")).modified, k_sample_time);
    EXPECT_EQ(files.inspect(at("go")).link_target, "bin/run");
    host::Files().remove(file);
    EXPECT_THAT(fix(), IsEmpty());
    files.remove_tree(layout.destination);
  }
}

TEST_F(Archives, EntriesThatCouldLandOutsideAreRefused) {
  const std::vector<std::pair<Samples, std::string>> cases{
      {{{"../a"}}, "'../a' would land outside"},
      {{{"a/../b"}}, "'a/../b' would land outside"},
      {{{"..\\a"}}, "would land outside"},
      {{{"/a"}}, "'/a' would land outside"},
      {{soft_link("l", ".."), {"l/a"}}, "'l/a' lies below the link 'l'"},
      {{{"l/b/a"}, soft_link("l", "/out")}, "'l/b/a' lies below the link 'l'"},
      {{soft_link("l", "/out"), hard_link("h", "l"), {"h/a"}}, "below the link 'h'"},
      {{{"f"}, {"f/a"}}, "below the file 'f'"},
      {{soft_link(".", "/out")}, "would replace the destination"},
      {{hard_link("h", "../a")}, "'h' is a hard link to '../a', outside"},
      {{{"a"}, hard_link("h", "/a")}, "'h' is a hard link to '/a', outside"},
      {{soft_link("l", "/out"), hard_link("h", "l/a")}, "not one of the archive's files"},
      {{{"pipe", "", 0644, AE_IFIFO}}, "'pipe' is a device, a pipe"},
      {{{"device", "", 0644, AE_IFCHR}}, "'device' is a device"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT(problems_of([&] { load(row.first); }), HasSubstr(row.second));
  }
}

TEST_F(Archives, WhatIsNoWholeArchiveIsRefused) {
  Strings broken{"", "<html>Log in</html>", std::string(2000, 'x')};
  const Samples samples{{"a", std::string(9000, 'a')}, {"b", "b"}};
  for (const auto& data : {make_archive(samples), make_archive(samples, "pax", "gzip"),
                           make_archive(samples, "pax", "xz"), make_archive(samples, "zip")}) {
    broken.push_back(data.substr(0, data.size() * 2 / 3));
  }
  for (const auto& data : broken) {
    EXPECT_THAT(problems_of([&] { load(data); }), HasSubstr("cannot read the archive"))
        << data.size();
  }
}

TEST_F(Archives, TheLastOfOneNameCountsButAHardLinkKeepsTheOldData) {
  load({{"a", "old"}, hard_link("h", "./a"), {"a", "new"}});
  fix();
  EXPECT_EQ(files.read(at("a")), "new");
  EXPECT_EQ(files.read(at("h")), "old");
}

TEST_F(Archives, ModesAreMadeSafe) {
  load({folder("shut", 0555), {"shut/id", "", 06777}, folder("open", 02777), {"own", "", 0200}});
  fix();
  EXPECT_THAT((Strings{mode_of("shut"), mode_of("shut/id"), mode_of("open"), mode_of("own")}),
              ElementsAre("0755", "0755", "0755", "0600"));
  layout.mode = Mode{0664};
  fix();
  EXPECT_THAT((Strings{mode_of("shut"), mode_of("shut/id")}), ElementsAre("0755", "0664"));
}

TEST_F(Archives, HolesOfASparseFileAreZeros) {
  std::string text(1'000'000, '\0');
  text.replace(409'600, 4, "data");
  const std::string data = make_archive({{"a", text, 0644, AE_IFREG, {{409'600, 512}}}}, "pax");
  ASSERT_LT(data.size(), 20'000);
  load(data);
  fix();
  EXPECT_TRUE(files.read(at("a")) == text);
}

TEST_F(Archives, NamesKeepTheirBytesUnderTheCLocale) {
  for (const auto& [format, name] : {std::pair{"zip", "é/深"}, std::pair{"pax", "e\u0301/深"}}) {
    // Only a writer in a UTF-8 locale marks names as UTF-8.
    ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
    const std::string data = make_archive({{name}, soft_link("l", name)}, format);
    std::setlocale(LC_CTYPE, "C");
    load(data);
    EXPECT_EQ(index.at(0).name, name);
    EXPECT_EQ(index.at(1).link_target, name);
  }
}

TEST_F(Archives, TheStoredIndexKeepsAnyName) {
  load({{"é/\xff %41\n\"", "text", 0700}, soft_link("l", "\xfe"), folder("d", 0750)});
  const std::string text = serialize_index(index);
  index = parse_index(text).value();
  fix();
  EXPECT_EQ(files.read(at("é/\xff %41\n\"")), "text");
  EXPECT_EQ(files.inspect(at("l")).link_target, "\xfe");
  EXPECT_EQ(mode_of("d"), "0750");
  EXPECT_THAT(differences(), IsEmpty());
  EXPECT_EQ(serialize_index(index), text);

  for (const auto& damaged :
       Strings{"", "[]", text.substr(0, text.size() / 2), replace_all(text, "\"d\"", "\"../d\""),
               replace_all(text, "0750", "rwx"), replace_all(text, "\"link\"", "\"door\""),
               replace_all(text, "\"format_version\":1", "\"format_version\":2")}) {
    EXPECT_FALSE(parse_index(damaged)) << damaged;
  }
}

TEST_F(Archives, TheLayoutSelects) {
  load({{"top/lib/a.so"}, {"top/lib/a.a"}, {"top/lib64/b"}, {"top/inc/x/a.h"}, {"README"}});
  layout.strip = 1;
  layout.include = {"lib/", "*.h"};
  layout.exclude = {"*.a"};
  EXPECT_THAT(selected(), ElementsAre("inc", "inc/x", "inc/x/a.h", "lib", "lib/a.so"));
  layout.exclude = {"*"};
  EXPECT_THAT(problems_of([&] { selected(); }), HasSubstr("'exclude' leaves nothing"));
  layout.include = {"lib", "bin"};
  EXPECT_THAT(problems_of([&] { selected(); }), HasSubstr("'bin' matches nothing"));
  layout.strip = 4;
  EXPECT_THAT(problems_of([&] { selected(); }), HasSubstr("'strip: 4' leaves nothing"));
}

TEST_F(Archives, StrippingCannotPutAFileBelowALink) {
  load({soft_link("one/l", "/out"), {"two/l/a"}});
  layout.strip = 1;
  EXPECT_THAT(problems_of([&] { fix(); }), HasSubstr("below the link 'l'"));
}

TEST_F(Archives, JustTheDamageIsMended) {
  load({{"d/same", "1"}, {"d/text", "1"}, {"gone", "1"}, {"mode", "1"}, soft_link("l", "gone")});
  fix();
  files.write(at("d/text"), "2");
  files.remove(at("gone"));
  files.set_permissions(at("mode"), {Mode{0600}});
  files.set_permissions(at("d"), {Mode{0700}});
  files.make_link(at("l"), "mode");
  files.write(at("extra"), "mine");
  EXPECT_THAT(differences(),
              ElementsAre("content d/text", "missing gone", "content l", "permissions mode"));

  EXPECT_THAT(fix(), UnorderedElementsAre("/to/d/text", "/to/gone", "/to/l", "/to/mode"));
  EXPECT_THAT(differences(), IsEmpty());
  EXPECT_EQ(mode_of("d"), "0700");
  EXPECT_EQ(files.read(at("extra")), "mine");
}

TEST_F(Archives, APathIsReportedBeforeItChanges) {
  load(Samples{{"a", "new"}});
  layout.destination = Path("/opt/to");
  EXPECT_THAT(fix(), ElementsAre("/opt", "/opt/to", "/opt/to/a"));
  files.write(at("a"), "old");
  std::optional<std::string> backup;
  unpack(file, index, layout, owner, files, [&](const Path& path) { backup = files.read(path); });
  EXPECT_EQ(backup, "old");
}

TEST_F(Archives, TheOwnerCountsForFilesAndLinks) {
  load({{"d/a"}, soft_link("l", "d")});
  fix();
  owner.uid = files.inspect(at("d")).uid + 1;
  EXPECT_THAT(differences(), ElementsAre("permissions d/a", "permissions l"));
}

TEST_F(Archives, NewerAndCededFilesAreLeft) {
  load({{"ceded", "1"}, hard_link("twin", "ceded"), {"newer", "1"}});
  layout.handed_over = {at("ceded")};
  EXPECT_THAT(differences(), ElementsAre("missing newer", "missing twin"));
  fix();
  EXPECT_EQ(files.read(at("ceded")), "1");
  EXPECT_NE(inode_of("ceded"), inode_of("twin"));

  files.write(at("ceded"), "2");
  files.write(at("newer"), "2");
  EXPECT_THAT(differences(), ElementsAre("content newer"));
  layout.keep_newer = true;
  EXPECT_THAT(fix(), IsEmpty());
}

TEST_F(Archives, HardLinksStayHardLinks) {
  load({{"a", "text"}, hard_link("b", "a"), hard_link("c", "b")});
  layout.exclude = {"a"};
  fix();
  EXPECT_THAT(files.list(layout.destination), ElementsAre("b", "c"));
  EXPECT_EQ(files.read(at("c")), "text");
  EXPECT_EQ(inode_of("b"), inode_of("c"));

  files.remove(at("b"));
  EXPECT_THAT(fix(), ElementsAre("/to/b"));
  EXPECT_EQ(inode_of("b"), inode_of("c"));
}

TEST_F(Archives, ALinkAtAFilesPlaceIsReplaced) {
  load(Samples{{"a", "new"}});
  files.make_folders(layout.destination);
  files.write(Path("/outside"), "old");
  files.make_link(at("a"), "/outside");
  fix();
  EXPECT_EQ(files.inspect(at("a")).type, FileType::regular);
  EXPECT_EQ(files.read(Path("/outside")), "old");
}

TEST_F(Archives, TheDestinationMayBeALinkToAFolderOnly) {
  load(Samples{{"d/a", "text"}});
  files.write(Path("/real"), "");
  files.make_link(layout.destination, "real");
  EXPECT_THAT(problems_of([&] { fix(); }), HasSubstr("/to is not a folder"));

  files.remove(Path("/real"));
  files.make_folders(Path("/real"));
  fix();
  EXPECT_EQ(files.read(Path("/real/d/a")), "text");
  EXPECT_THAT(differences(), IsEmpty());
}

TEST_F(Archives, ALinkStandsForAFolderOnlyInsideTheDestination) {
  load({{"first"}, {"lib/a", "text"}});
  files.make_folders(Path("/out"));
  files.make_folders(at("lib64"));
  files.make_link(at("lib"), "../out");
  EXPECT_THAT(problems_of([&] { fix(); }), HasSubstr("/to/lib is a link to /out, outside"));
  EXPECT_THAT(files.list(layout.destination), ElementsAre("lib", "lib64"));

  files.make_link(at("lib"), "lib64");
  fix();
  EXPECT_EQ(files.read(at("lib64/a")), "text");
  EXPECT_THAT(differences(), IsEmpty());
}

TEST_F(Archives, ANewLinkCannotDivertALinkOnTheDisk) {
  load({soft_link("a", "/out"), {"b/file"}, soft_link("b/link", "file")});
  files.make_folders(Path("/out"));
  files.make_folders(at("real"));
  files.make_link(at("a"), "real");
  files.make_link(at("b"), "a");
  fix();
  EXPECT_THAT(files.list(Path("/out")), IsEmpty());
  EXPECT_THAT(files.list(at("real")), ElementsAre("file", "link"));
}

TEST_F(Archives, FilesAndFoldersDoNotReplaceEachOther) {
  load(Samples{{"d/a"}});
  files.make_folders(at("d/a"));
  EXPECT_THAT(problems_of([&] { fix(); }), HasSubstr("/to/d/a is a folder"));
  files.remove_tree(at("d"));
  files.write(at("d"), "");
  EXPECT_THAT(problems_of([&] { fix(); }), HasSubstr("/to/d is not a folder"));
}

TEST_F(Archives, DataThatIsNotTheIndexedOneIsNotWritten) {
  load({{"a", "good"}, {"b", "good"}});
  for (const auto& other : {Samples{{"a", "good"}, {"b", "evil"}}, Samples{{"a", "good"}}}) {
    host::Files().write(file, make_archive(other));
    EXPECT_THAT(problems_of([&] { fix(); }), HasSubstr("'b' in the archive"));
    EXPECT_THAT(files.list(layout.destination), ElementsAre("a"));
  }
}

}  // namespace
}  // namespace provision::fetch
