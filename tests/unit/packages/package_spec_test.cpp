#include <gtest/gtest.h>

#include "packages/conda/spec.hpp"
#include "packages/pip/requirement.hpp"
#include "util/error.hpp"

namespace provision {
namespace {

// The message and hint with which `text` is refused.
template <typename Spec>
std::string refusal(std::string_view text) {
  try {
    Spec::parse(text);
  } catch (const Error& error) {
    return error.problems().front().message + "; " + error.problems().front().hint;
  }
  return "accepted";
}

template <typename Spec>
void expect_refused(const Strings& texts, std::string_view reason = "is not a") {
  for (const auto& text : texts) {
    EXPECT_TRUE(contains(refusal<Spec>(text), reason)) << text << ": " << refusal<Spec>(text);
  }
}

// Packages are VERSION or VERSION=BUILD.
void expect_conda(std::string_view text, std::string_view taken, std::string_view left) {
  const auto matches = [&](const std::string& package) {
    const Strings parts = split(package + "=0", '=');
    return CondaSpec::parse(text).matches(Version::parse(Scheme::conda, parts[0]), parts[1]);
  };
  for (const auto& package : split_words(taken)) {
    EXPECT_TRUE(matches(package)) << text << " and " << package;
  }
  for (const auto& package : split_words(left)) {
    EXPECT_FALSE(matches(package)) << text << " and " << package;
  }
}

std::string conda_fields(std::string_view text) {
  const auto spec = CondaSpec::parse(text);
  return join({spec.channel(), spec.name(), spec.version(), spec.build()}, ";");
}

TEST(CondaSpec, ReadsEachField) {
  EXPECT_EQ(conda_fields("NumPy"), ";numpy;;");
  EXPECT_EQ(conda_fields("python=3.11"), ";python;3.11.*;");
  EXPECT_EQ(conda_fields("python==3.11"), ";python;3.11;");
  EXPECT_EQ(conda_fields("foo=1.0=py27_0"), ";foo;1.0;py27_0");
  EXPECT_EQ(conda_fields("__cuda  >= 11.2 , <12"), ";__cuda;>=11.2,<12;");
  EXPECT_EQ(conda_fields("_openmp_mutex * *_llvm"), ";_openmp_mutex;;*_llvm");
  EXPECT_EQ(conda_fields("conda-forge/linux-64::foo>=1"), "conda-forge;foo;>=1;");
  EXPECT_EQ(conda_fields("http://127.0.0.1:80/c::foo"), "http://127.0.0.1:80/c;foo;;");
  EXPECT_EQ(conda_fields("foo=1[version='>=2, <3', build=cuda*, channel=a/label/b]"),
            "a/label/b;foo;>=2,<3;cuda*");
  EXPECT_EQ(conda_fields("foo[version='((1|2*)),(<3)']"), ";foo;(1|2.*),<3;");
  EXPECT_EQ(CondaSpec::parse("Foo >= 1").str(), "Foo >= 1");
}

TEST(CondaSpec, OneEqualsSignIsASeriesUnlessABuildFollows) {
  expect_conda("python=3.11", "3.11 3.11.9 3.11.0rc1", "3.1 3.110 3.12");
  expect_conda("python==3.11", "3.11 3.11.0", "3.11.1");
  expect_conda("python 3.11", "3.11.0", "3.11.1");
  expect_conda("foo=1.0=py27_0", "1.0=py27_0", "1.0.1=py27_0 1.0=py27_1");
  expect_conda("foo=1.0[build=cuda*]", "1.0.1=cuda118", "1.0=cpu 1.1=cuda118");
  expect_conda("pytorch =*=cpu*", "2.1=cpu_1", "2.1=cuda");
}

TEST(CondaSpec, MatchesOperatorsAndLists) {
  expect_conda("foo >=1,<2|3.*", "1 1.9 2.0a1 3.4", "0.9 2 4");
  expect_conda("foo[version='(1.*|3.*),>1.5']", "1.6 3.0", "1.5 2");
  expect_conda("foo !=2.0.*,!=3,<=4", "2.1 3.1 4", "2.0.5 3.0 4.1");
  expect_conda("foo ~=1.4.5", "1.4.5 1.4.9", "1.4.4 1.5");
  expect_conda("foo >=11.*", "11 12", "10.9");
  expect_conda("foo 1.*.3", "1.2.3", "1.2.4");
  expect_conda("x264 >=1!164,<1!165 h*", "1!164.3095=h1", "164.3095=h1 1!164.1=x");
  expect_conda("foo=1.0+cu", "1.0+cuda", "1.0+cpu 1.1+cuda");
}

TEST(CondaSpec, RefusesWhatCouldBeTakenForSomethingElse) {
  expect_refused<CondaSpec>({"--force", " -c", "-c::foo"}, "like an option");
  expect_refused<CondaSpec>({"foo\n", "foo\t1", "foo\x1b", std::string("a\0b", 3)}, "control");
  expect_refused<CondaSpec>({"foo-1-0.conda", "foo-1-0.tar.bz2", "./foo", "https://a.example/foo"},
                            "a file or an address");
}

TEST(CondaSpec, RefusesWhatItCouldNotCheck) {
  expect_refused<CondaSpec>({"foo ^1.*$", "foo[build=^a$]"}, "regular expressions");
  expect_refused<CondaSpec>({"foo[md5=00]"}, "'md5' is not a supported key");
  expect_refused<CondaSpec>({"foo (>=1)"}, "parentheses");
}

TEST(CondaSpec, RefusesBadSyntax) {
  expect_refused<CondaSpec>({"",
                             ">=1",
                             "foo>=",
                             "foo==",
                             "foo=>1",
                             "foo<>1",
                             "foo 1..2",
                             "foo 1,",
                             "foo 1||2",
                             "foo ~=1",
                             "foo ~=1.*",
                             "foo 1 a b",
                             "fo$o",
                             "foo--bar",
                             "foo[",
                             "foo[cuda]",
                             "foo[build='a]",
                             "foo[version='(1']",
                             "foo[version='1)']",
                             "a b::foo"});
  expect_refused<CondaSpec>({"foo[version='" + std::string(100000, '(') + "']"}, "too deeply");
  expect_refused<CondaSpec>({"foo 1.**"}, "doubled");
}

void expect_pip(std::string_view text, std::string_view taken, std::string_view left) {
  const auto requirement = PipRequirement::parse(text);
  for (const auto& version : split_words(taken)) {
    EXPECT_TRUE(requirement.matches(Version::parse(Scheme::pep440, version))) << text << version;
  }
  for (const auto& version : split_words(left)) {
    EXPECT_FALSE(requirement.matches(Version::parse(Scheme::pep440, version))) << text << version;
  }
}

TEST(PipRequirement, ReadsEachField) {
  const std::string text =
      R"(Jax_.Lib [CUDA_12, tpu] (>= 0.4, <0.5) ; (os_name != "a;b" or 'x' not in extra))";
  const auto requirement = PipRequirement::parse(text);
  EXPECT_EQ(requirement.name(), "jax-lib");
  EXPECT_EQ(requirement.extras(), (Strings{"cuda-12", "tpu"}));
  EXPECT_EQ(requirement.specifiers(), (Strings{">=0.4", "<0.5"}));
  EXPECT_EQ(requirement.marker(), R"((os_name != "a;b" or 'x' not in extra))");
  EXPECT_EQ(requirement.str(), text);
}

TEST(PipRequirement, IgnoresALocalPartUnlessItIsNamed) {
  expect_pip("torch==2.5.1", "2.5.1 2.5.1.0 2.5.1+cu118 2.5.1+cpu", "2.5.1.post1 2.5.1rc1");
  expect_pip("torch==2.5.1+cu118", "2.5.1+cu118", "2.5.1 2.5.1+cpu");
  expect_pip("torch<=2.5.1", "2.5.1+cpu", "2.5.1.post1");
  expect_pip("torch===2.5.1", "2.5.1", "2.5.1.0 2.5.1+cpu");
}

TEST(PipRequirement, MatchesSeriesAndBounds) {
  expect_pip("foo", "0.1.dev1 9", "");
  expect_pip("foo==2.0.*", "2 2.0.5 2.0rc1", "2.1 20 1!2.0");
  expect_pip("foo!=2.*,>=1,!=3", "1 3.1 4rc1", "0.9 2.5 3.0");
  expect_pip("foo~=1.4.5", "1.4.5 1.4.9", "1.4.4 1.5");
  expect_pip("foo~=2.2.post3", "2.2.post3 2.9", "2.2 3");
  expect_pip("foo<2", "1.9 1.9rc1", "2 2rc1 2.dev0");
  expect_pip("foo<2rc2", "2rc1", "2rc2");
  expect_pip("foo>2", "2.0.1 2.1.post1", "2 2.post1 2+cpu");
  expect_pip("foo>2.post1", "2.post2", "2.post1");
}

TEST(PipRequirement, RefusesWhatCouldBeTakenForSomethingElse) {
  expect_refused<PipRequirement>({"-e .", " --index-url=x", "-rfile"}, "like an option");
  expect_refused<PipRequirement>({"foo\n--pre", "foo\t", "foo; extra == '\r'"}, "control");
  expect_refused<PipRequirement>(
      {".", "./foo", "foo.whl", "foo-1.tar.gz[a]", "git+https://a/b", "foo @ file:///a", "C:\\foo"},
      "a file or an address");
}

TEST(PipRequirement, RefusesBadSyntax) {
  expect_refused<PipRequirement>({"", "==1", "_foo", "foo-", "foo bar", "foo[a", "foo[a,]",
                                  "foo>=", "foo>=1.*", "foo>=1+cpu", "foo==1a1.*", "foo~=1",
                                  "foo>=1 <2", "foo>=1,,<2", "foo (>=1", "foo==1 .2"});
  expect_refused<PipRequirement>(
      {"foo;", "foo; extra", "foo; extra == a", "foo; extra == 'a", "foo; (extra == 'a'",
       "foo; extra == 'a')", "foo; extra == 'a' x", "foo; extra == 'a' and"},
      "marker");
}

TEST(PipRequirement, SuggestsTheSecondEqualsSign) {
  expect_refused<PipRequirement>({"numpy=1.26", "numpy 1.26"}, "did you mean '==1.26'?");
}

}  // namespace
}  // namespace provision
