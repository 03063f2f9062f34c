// Gives each target its seeds and its finds, with no libFuzzer.

#include <gtest/gtest.h>

#include "fuzz/support/target.hpp"
#include "host/files.hpp"
#include "host/system.hpp"
#include "util/secrets.hpp"

namespace provision::fuzz {
namespace {

Path folder_of(const std::string& kind) {
  return host::working_folder() / "tests/fuzz" / kind;
}

size_t replay(const std::string& kind) {
  const host::Files files;
  size_t count = 0;
  for (const auto& target : files.list(folder_of(kind))) {
    for (const auto& name : files.list(folder_of(kind) / target)) {
      const Path file = folder_of(kind) / target / name;
      EXPECT_NO_THROW(targets().at(target)(files.read(file).value())) << file.str();
      forget_secrets();
      ++count;
    }
  }
  return count;
}

TEST(Fuzzing, EachTargetHasSeeds) {
  Strings names;
  for (const auto& target : targets()) {
    names.push_back(target.first);
  }
  EXPECT_EQ(names, host::Files().list(folder_of("seeds")));
}

TEST(Fuzzing, TheSeedsPass) {
  EXPECT_GT(replay("seeds"), 0);
}

TEST(Fuzzing, TheFindsStayMended) {
  EXPECT_GT(replay("finds"), 0);
}

// Too large to keep as files.
TEST(Fuzzing, DeepJsonDoesNotOverflowTheStack) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']') + "}";
  EXPECT_NO_THROW(targets().at("documents")(R"({"format_version": )" + deep));
  EXPECT_NO_THROW(targets().at("programs")("conda\n@@ 0\n{\"actions\": " + deep));
  EXPECT_NO_THROW(
      targets().at("programs")("probes\n@@ 0\n[provision variables]\n@@ 0\n"
                               R"([probe] {"check": "a", "status": "skipped", "busy": )" +
                               deep));
}

}  // namespace
}  // namespace provision::fuzz
