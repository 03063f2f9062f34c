#include <gtest/gtest.h>

#include <random>

#include "support/blocks.hpp"
#include "util/diff.hpp"
#include "util/encoding.hpp"
#include "util/error.hpp"
#include "util/mode.hpp"
#include "util/quote.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

using namespace std::string_literals;

const std::string k_block = "# >>> provision: a >>>\nx\n# <<< provision: a <<<\n";

TEST(Path, IsNormalised) {
  EXPECT_EQ(Path("//a/./b/../c/").str(), "/a/c");
  EXPECT_EQ((Path("/a") / "../../b").str(), "/b");
  EXPECT_EQ((Path("/a") / "/b").str(), "/b");
  EXPECT_THROW(Path("a"), Error);
}

TEST(Path, IsWithinWholeNamesOnly) {
  EXPECT_TRUE(Path("/home/al/x").is_within(Path("/home/al")));
  EXPECT_FALSE(Path("/home/alice").is_within(Path("/home/al")));
}

TEST(Mode, IsAlwaysOctal) {
  for (const char* text : {"644", "0644", "0o644"}) {
    EXPECT_EQ(Mode::parse(text), k_file_mode) << text;
  }
  for (const char* text : {"", "64", "888", "u+x", "17777"}) {
    EXPECT_THROW(Mode::parse(text), Error) << text;
  }
}

TEST(Text, PrintableKeepsLettersAndEscapesWhatRepaints) {
  EXPECT_EQ(printable("深é\ta"), "深é\ta");
  EXPECT_EQ(printable("a\x1b[2K\r\n\xff"), "a\\x1b[2K\\r\\n\\xff");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
}

TEST(Text, SuggestsTheNearestNameOrListsAll) {
  EXPECT_EQ(suggest("pakcage", {"file", "package"}), "did you mean 'package'?");
  EXPECT_EQ(suggest("zzzzzz", {"file", "package"}), "choose from: file, package");
}

TEST(Text, GlobsMatchWholeText) {
  EXPECT_TRUE(matches_glob("cuda*-1?", "cuda-toolkit-12"));
  EXPECT_FALSE(matches_glob("cuda*", "libcuda1"));
  EXPECT_FALSE(matches_glob("cuda-10.1", "cuda-10-1"));
}

TEST(Quote, NoLineStartsWithTheText) {
  EXPECT_EQ(quote_sh("a\n# b"), "'a'\"\n\"'# b'");
  EXPECT_EQ(quote_fish("a'\n\\"), R"('a\''\n'\\')");
}

TEST(Encoding, FilesAsWindowsSavesThemReadAlike) {
  EXPECT_EQ(decode_text("f", "\xef\xbb\xbf\xc3\xa9\r\n"), "é\n");
  EXPECT_EQ(decode_text("f", "\xff\xfe\xe9\0\r\0\n\0"s), "é\n");
  EXPECT_EQ(decode_text("f", "\xfe\xff\0\xe9\0\n"s), "é\n");
}

TEST(Encoding, ASurrogatePairIsOneCharacter) {
  EXPECT_EQ(decode_text("f", "\xff\xfe\x3d\xd8\x00\xde"s), "\U0001f600");
}

TEST(Encoding, BadBytesAreRefusedWithTheirPlaceAndCause) {
  const auto refusal = [](const std::string& bytes) -> std::string {
    try {
      return "accepted as " + decode_text("f", bytes);
    } catch (const Error& error) {
      return error.problems().front().position.str() + " " + error.what();
    }
  };
  EXPECT_EQ(refusal("a\r\nca\xe9 au lait\n"),
            "f:2:3 this is not UTF-8 text: the byte 0xe9 is not valid here");
  EXPECT_EQ(refusal("\xed\xa0\x80"),
            "f:1:1 this is not UTF-8 text: the byte 0xed is not valid here");
  EXPECT_EQ(refusal("x\0y\0"s),
            "f:1:2 this is not UTF-8 text: it has a NUL, as UTF-16 and binary files do");
  EXPECT_EQ(refusal("\xff\xfex\0\n\0\x3d\xd8y\0"s),
            "f:2:1 this UTF-16 text is damaged: it has half of a surrogate pair");
  EXPECT_EQ(refusal("\xff\xfex\0\n"s),
            "f:1:2 this UTF-16 text is damaged: it has an odd number of bytes");
}

TEST(Encoding, AFileWithNoMarkCanKeepItsBytes) {
  EXPECT_EQ(decode_if_marked("f", "\xe9\r\n"), "\xe9\r\n");
  EXPECT_EQ(decode_if_marked("f", "\xff\xfe\xe9\0\r\0\n\0"s), "é\n");
}

TEST(Placeholders, OnlyKnownNamesAreFilled) {
  EXPECT_EQ(fill_placeholders("> 1, < <a>, <<a>>, <other>, <a", {{"a", "2"}}),
            "> 1, < 2, <2>, <other>, <a");
  EXPECT_EQ(fill_placeholders("{a} <a>", {{"a", "2"}}, '{', '}'), "2 <a>");
}

TEST(Placeholders, AValueIsNotFilledAgain) {
  EXPECT_EQ(fill_placeholders("<a><b>", {{"a", "<b>"}, {"b", "<a>"}}), "<b><a>");
}

TEST(Blocks, ANewBlockGoesBelowAByteOrderMarkAndAnInterpreterLine) {
  const Block block{"a", "x", "#", Block::Place::start};
  EXPECT_EQ(with_block("#!/bin/sh\nb\n", block), "#!/bin/sh\n" + k_block + "b\n");
  EXPECT_EQ(with_block("\xef\xbb\xbfz\n", block), "\xef\xbb\xbf" + k_block + "z\n");
}

TEST(Blocks, AnAnchorInsideAnotherBlockDoesNotCount) {
  const std::string result =
      with_block(k_block + "x\nend\n", {"b", "y", "#", Block::Place::after, "x"});
  EXPECT_EQ(result, k_block + "x\n# >>> provision: b >>>\ny\n# <<< provision: b <<<\nend\n");
}

TEST(Blocks, AddingThenRemovingGivesTheTextBack) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const Strings pieces{"a\n", "b\r\n", "\n", "# note\n", "#!/bin/sh\n", "  x \n"};
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (auto count = random() % 6; count > 0; --count) {
      text += pieces[random() % pieces.size()];
    }
    const Block block{"n", pieces[random() % pieces.size()], "#",
                      static_cast<Block::Place>(random() % 4), "a"};
    const std::string added = with_block(text, block);
    ASSERT_TRUE(has_block(added, block)) << text;
    ASSERT_EQ(with_block(added, block), added) << text;
    ASSERT_EQ(with_block(added, {"n"}), text);
  }
}

TEST(Diff, DistantChangesAreSeparateHunks) {
  EXPECT_EQ(unified_diff(Path("/f"), "a\n1\n2\n3\n4\n5\n6\n7\nb\n", "A\n1\n2\n3\n4\n5\n6\n7\nb"),
            "--- /f\n+++ /f\n@@ -1,4 +1,4 @@\n-a\n+A\n 1\n 2\n 3\n"
            "@@ -6,4 +6,4 @@\n 5\n 6\n 7\n-b\n+b\n\\ No newline at end of file\n");
}

TEST(Diff, ANewFileStartsFromNothing) {
  EXPECT_EQ(unified_diff(Path("/f"), std::nullopt, "a\n"),
            "--- /dev/null\n+++ /f\n@@ -0,0 +1,1 @@\n+a\n");
}

}  // namespace
}  // namespace provision
