#include "util/path_list.hpp"

#include <gtest/gtest.h>

namespace provision {
namespace {

std::optional<std::string> lookup(const std::string& name) {
  return to_lower(name) == "systemroot" ? std::optional<std::string>(R"(C:\Windows)")
                                        : std::nullopt;
}

// Also sees that a second edit changes nothing.
std::string edited(std::string_view text, const PathListEdit& edit) {
  std::string result = edit_path_list(text, edit, lookup);
  EXPECT_EQ(edit_path_list(result, edit, lookup), result);
  return result;
}

TEST(PathList, SplittingAndJoiningLosesNothing) {
  for (const char* text : {"", ";", "a;;b;", R"("a;b";c)", R"(a";b)", R"("a;b)", R"("a"x;b)"}) {
    EXPECT_EQ(join(split_path_list(text), ";"), text);
  }
  EXPECT_EQ(split_path_list(R"(a;"b;c";)"), (Strings{"a", R"("b;c")", ""}));
  EXPECT_EQ(split_path_list(R"("a;b;"c")"), (Strings{R"("a)", "b", R"("c")"}));
}

TEST(PathList, AddsInTheOrderAskedFor) {
  EXPECT_EQ(edited("", {.prepend = {"a", "b"}, .append = {"y", "z"}}), "a;b;y;z");
  EXPECT_EQ(edited("m", {.prepend = {"a", "b", "A"}, .append = {"y", "z", "y"}}), "a;b;m;y;z");
}

TEST(PathList, PrependingMovesAnEntryAndAppendingDoesNot) {
  EXPECT_EQ(edited("m;b;n;a", {.prepend = {"a", "b"}}), "a;b;m;n");
  EXPECT_EQ(edited("z;m", {.append = {"z"}}), "z;m");
}

TEST(PathList, MatchesOtherSpellingsAndKeepsTheStoredOne) {
  for (const std::string stored : {R"(c:\windows\ÉTÉ)", R"(C:\Windows\été\)", R"("C:\Windows\été")",
                                   "C:/Windows/été", R"(%SystemRoot%\été)", R"( C:\Windows\été)"}) {
    EXPECT_EQ(edited("m;" + stored, {.prepend = {R"(C:\Windows\été)"}}), stored + ";m");
    EXPECT_EQ(edited("m;" + stored, {.remove = {R"(%SYSTEMROOT%\été)"}}), "m");
  }
  EXPECT_EQ(edited(R"(C:;C:\ab)", {.append = {R"(C:\)", R"(C:\a)"}}), R"(C:;C:\ab;C:\;C:\a)");
}

TEST(PathList, DropsOnlyTheRepeatsOfItsOwnFolders) {
  EXPECT_EQ(edited("m;a;;m;A;z;Z", {.prepend = {"a"}, .append = {"z"}}), "a;m;;m;z");
}

TEST(PathList, QuotesAFolderThatHoldsTheSeparator) {
  EXPECT_EQ(edited("a;b", {.append = {"a;b"}}), R"(a;b;"a;b")");
  EXPECT_EQ(edited(R"("a;b";a)", {.remove = {"a"}}), R"("a;b")");
}

TEST(PathList, RemovingWhatWasAddedGivesTheTextBack) {
  for (const char* text : {"", "m", "m;", ";m;;n;", "%UNSET%"}) {
    EXPECT_EQ(edited(edited(text, {.prepend = {"a"}, .append = {"z"}}), {.remove = {"z", "a"}}),
              text);
  }
}

TEST(PathList, OthersThatWantToBeFirstMayStayAhead) {
  EXPECT_EQ(edited("b;a;m", {.prepend = {"a"}, .may_lead = {"a", "b"}}), "b;a;m");
  EXPECT_EQ(edited("b;m;a", {.prepend = {"a"}, .may_lead = {"a", "b"}}), "a;b;m");
  EXPECT_EQ(edited("b;a", {.prepend = {"a", "b"}, .may_lead = {"a", "b"}}), "a;b");
}

TEST(References, OnlyNamesBetweenPercentSignsCount) {
  EXPECT_EQ(expand_references(R"(5% %SystemRoot%\a%20b%20 %UNSET%)", lookup),
            R"(5% C:\Windows\a%20b%20 %UNSET%)");
  EXPECT_TRUE(has_reference("%ProgramFiles(x86)%"));
  EXPECT_FALSE(has_reference("100%%, a%20b%20c"));
}

TEST(WindowsLength, CountsUnitsOfUtf16) {
  EXPECT_EQ(windows_length("aé日😀"), 5U);
}

}  // namespace
}  // namespace provision
