#include "util/version.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/version_range.hpp"

namespace provision {
namespace {

std::string relation(Scheme scheme, std::string_view a, std::string_view b) {
  const auto order = Version::parse(scheme, a) <=> Version::parse(scheme, b);
  if (std::is_eq(order)) {
    return "=";
  }
  return std::is_lt(order) ? "<" : ">";
}

// Words are in rising order, and those joined by '=' are equal. Every pair is tried, both ways.
void expect_order(Scheme scheme, std::string_view chain) {
  std::vector<std::pair<size_t, std::string>> ranked;
  size_t rank = 0;
  for (const auto& word : split_words(chain)) {
    for (const auto& text : split(word, '=')) {
      ranked.emplace_back(rank, text);
    }
    ++rank;
  }
  for (const auto& a : ranked) {
    for (const auto& b : ranked) {
      const char* unless_equal = a.first < b.first ? "<" : ">";
      EXPECT_EQ(relation(scheme, a.second, b.second), a.first == b.first ? "=" : unless_equal)
          << a.second << " and " << b.second;
    }
  }
}

void expect_versions_refused(Scheme scheme, const Strings& texts) {
  for (const auto& text : texts) {
    EXPECT_THROW(Version::parse(scheme, text), Error) << text;
  }
}

TEST(Version, OrdersDottedNumbers) {
  expect_order(Scheme::dotted,
               "9.2 10=10.0=10.0.0 10.1 10.1.243 10.2 10.10 18.04=18.4 535.54.03 535.104.05 "
               "99999999999999999999998 99999999999999999999999");
  expect_versions_refused(Scheme::dotted,
                          {"", "1.", ".1", "1..2", "v1", "1.x", "-1", "1 2", "1.2rc1"});
}

TEST(Version, OrdersAsDpkgDoes) {
  expect_order(Scheme::deb,
               "7~~ 7~~a 7~ 7-0~ 7=0:7=7-0=007 7-1~bpo12+1 7-1 7-1ubuntu2 7-1+b1 7-2 7-10 7A 7a "
               "7+dfsg 7-1-1 7.0 7.6.4.38-1+cuda10.1 7.6.4.38-1+cuda10.2 7.10 1:0.1 1:2:3 10:0");
  expect_versions_refused(Scheme::deb, {"", "1:", "1-", "1:-1", "1 2", "-1:2", "a:2", ":2",
                                        "2147483648:1", "latest", "1_2", "1:1-2:3", "1\n2"});
}

TEST(Version, OrdersAsRpmDoes) {
  expect_order(Scheme::rpm,
               "z 4.1~rc1 4.1~rc1^1 4.1=4_1=4+01=0:4.1 4.1-~1 4.1-1 4.1-1.el7 4.1-1.el8 4.1-10 "
               "4.1^ 4.1^git2-1 4.1B 4.1a=4.1.a 4.1.0 4.10 1:0.1-1 2:0 10:0");
  expect_versions_refused(Scheme::rpm, {"", "1-", "-1", "1:", ":1", "a:1", "1-2-3", "1 2", "1/2"});
}

TEST(Version, OrdersAsCondaDoes) {
  expect_order(Scheme::conda,
               "3.2* 3.2dev1 3.2_ 3.2a1=3.2A1 3.2rc1 3.2w 3.2.dev1 3.2.a1=3.2.0a1 3.2+cpu "
               "3.2=3.2.0=0!3.2 3.2+1 3.2.post1 3.2.1=3.2_1=3.2-1 3.2post1 3.10 2024a 1!0.1");
  expect_versions_refused(Scheme::conda, {"", "1..2", "1.", "1++2", "1+2+3", "+1", "1+", "1&2",
                                          "a!1", "!1", "1!", "1!2!3", "1-2_3", "1 2"});
}

TEST(Version, OrdersAsPep440Does) {
  expect_order(Scheme::pep440,
               "2.6.dev=2.6dev0 2.6.dev3 2.6a1.dev1 2.6a1=2.6-ALPHA.1 2.6a1.post1 2.6b=2.6beta0 "
               "2.6rc2=2.6c2=2.6pre2=2.6_preview_2 2.6=v2.6.0=0!2.06 2.6+cpu 2.6+cu118=2.6+CU118 "
               "2.6+cu118.1=2.6+cu118-1 2.6+9 2.6+10 2.6.post1.dev1 2.6.post1=2.6-1=2.6rev1 2.6.1 "
               "2.10 1!0");
  expect_versions_refused(Scheme::pep440, {"", "1.", "1..2", "a", "1.1.1w", "1+", "1+a..b", "1a1b1",
                                           "1_1", "1.dev1.post1", "!1", "1.*", "1 2"});
}

TEST(Version, KeepsItsSpelling) {
  EXPECT_EQ(Version::parse(Scheme::dotted, " 18.04\n").str(), "18.04");
}

TEST(Version, DoesNotCompareAcrossSchemes) {
  const auto deb = Version::parse(Scheme::deb, "1");
  EXPECT_THROW((void)(deb < Version::parse(Scheme::rpm, "1")), std::logic_error);
  EXPECT_THROW((void)VersionRange::parse(Scheme::rpm, "1").contains(deb), std::logic_error);
}

void expect_vectors(Scheme scheme, const std::string& name) {
  const std::string path = "../shared/vectors/" + name;
  std::ifstream file(path);
  if (!file) {
    GTEST_SKIP() << path << " is absent; its licence keeps it out of this repository";
  }
  size_t rows = 0;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && !line.starts_with('#')) {
      const Strings row = split(line, '\t');
      EXPECT_EQ(relation(scheme, row.at(0), row.at(2)), row.at(1)) << line;
      ++rows;
    }
  }
  EXPECT_GT(rows, 0U);
}

TEST(UpstreamVectors, Deb) {
  expect_vectors(Scheme::deb, "deb.tsv");
}
TEST(UpstreamVectors, Rpm) {
  expect_vectors(Scheme::rpm, "rpm.tsv");
}
TEST(UpstreamVectors, Conda) {
  expect_vectors(Scheme::conda, "conda.tsv");
}
TEST(UpstreamVectors, Pep440) {
  expect_vectors(Scheme::pep440, "pep440.tsv");
}

void expect_range(Scheme scheme, std::string_view text, std::string_view inside,
                  std::string_view outside) {
  const auto range = VersionRange::parse(scheme, text);
  for (const auto& version : split_words(inside)) {
    EXPECT_TRUE(range.contains(Version::parse(scheme, version))) << text << " and " << version;
  }
  for (const auto& version : split_words(outside)) {
    EXPECT_FALSE(range.contains(Version::parse(scheme, version))) << text << " and " << version;
  }
}

TEST(VersionRange, DottedVersionIsASeries) {
  for (const char* text : {"10", "10.x", "10.*", "10*", "10.x.x", "= 10"}) {
    expect_range(Scheme::dotted, text, "10 10.0 10.2.89", "9.9 11 100");
  }
  expect_range(Scheme::dotted, "10.1", "10.1 10.1.243", "10 10.10 10.2");
  expect_range(Scheme::dotted, "10.0", "10 10.0.130", "10.1");
}

TEST(VersionRange, DottedBoundsTakeOrLeaveAWholeSeries) {
  expect_range(Scheme::dotted, "<= 10.1", "9 10.1 10.1.243", "10.2");
  expect_range(Scheme::dotted, "> 10.1", "10.2 11", "10.1 10.1.243");
  expect_range(Scheme::dotted, ">=10.1, <11", "10.1 10.10", "10.0.130 11 11.0.1");
  expect_range(Scheme::dotted, "!= 10.x", "9 11", "10 10.2");
}

TEST(VersionRange, DebianVersionIsExact) {
  expect_range(Scheme::deb, "1.2-3", "1.2-3 0:1.02-3", "1.2 1.2-3+b1 1:1.2-3");
  expect_range(Scheme::deb, "1.2", "1.2", "1.2-1 1.2.1");
  expect_range(Scheme::deb, "1.2*", "1.2 1.2.5-1 1.20", "1.3 11.2 1:1.2");
  expect_range(Scheme::deb, "7.*+cuda10.1", "7.6.4.38-1+cuda10.1", "7.6.4.38-1+cuda10.2");
  expect_range(Scheme::deb, "> 1.2, <= 2", "1.2-1 2~rc1 2", "1.2 2-1");
}

TEST(VersionRange, RpmBoundWithoutAReleaseTakesAnyRelease) {
  expect_range(Scheme::rpm, "1.2", "1.2-1 1.2-9.el8", "1.2.1-1");
  expect_range(Scheme::rpm, "1.2-1", "1.2-1", "1.2-2 1.2-1.el8");
  expect_range(Scheme::rpm, "<= 1.2", "1.2-9", "1.2.1-1 1:1.0-1");
  expect_range(Scheme::rpm, "> 1.2", "1.3-1 1:1.0-1", "1.2-9");
}

TEST(VersionRange, NamedRpmVersionWithoutAnEpochTakesAnyEpoch) {
  expect_range(Scheme::rpm, "387.26", "1:387.26-2.el7", "1:390.12-1");
  expect_range(Scheme::rpm, "387*", "1:387.26-2.el7", "387:1-1");
  expect_range(Scheme::rpm, "1:387.26", "1:387.26-2.el7", "387.26-2 2:387.26-2");
}

TEST(VersionRange, SaysWhetherItNamesAVersion) {
  for (const char* text : {"latest", "*"}) {
    expect_range(Scheme::deb, text, "0~1 9:9", "");
    EXPECT_TRUE(VersionRange::parse(Scheme::deb, text).is_any());
    EXPECT_FALSE(VersionRange::parse(Scheme::deb, text).is_named());
  }
  EXPECT_TRUE(VersionRange::parse(Scheme::deb, "1.2*").is_named());
  EXPECT_TRUE(VersionRange::parse(Scheme::dotted, "10").is_named());
  EXPECT_FALSE(VersionRange::parse(Scheme::dotted, ">= 10").is_named());
  EXPECT_FALSE(VersionRange::parse(Scheme::dotted, ">= 10").is_any());
}

TEST(VersionRange, RefusesAnythingElse) {
  for (const char* text : {"", ">=", "1,", ">> 1", "=> 1", "~= 1.2", ">= 1 < 2", "newest", "-o*",
                           "1 *", "1\n*", "> 1, latest"}) {
    EXPECT_THROW(VersionRange::parse(Scheme::deb, text), Error) << text;
    EXPECT_THROW(VersionRange::parse(Scheme::dotted, text), Error) << text;
  }
  EXPECT_THROW(VersionRange::parse(Scheme::deb, ">= 1.*"), Error);
  EXPECT_THROW(VersionRange::parse(Scheme::dotted, "1.*.2"), Error);
}

}  // namespace
}  // namespace provision
