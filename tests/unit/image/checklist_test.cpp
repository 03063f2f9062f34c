#include "image/checklist.hpp"

#include <gmock/gmock.h>

namespace provision::image {
namespace {

TEST(Checklist, KeepsTheCheckOfASitesFramework) {
  Checklist list{.recipe = "test"};
  list.expected.site_frameworks = {
      {.name = "gradlet", .title = "Gradlet", .module = "grad", .check = "def gpus():\n  pass\n"}};
  const auto read = read_checklist("list", write_checklist(list)).expected.site_frameworks;
  ASSERT_EQ(read.size(), 1U);
  EXPECT_EQ(read[0].name, "gradlet");
  EXPECT_EQ(read[0].module, "grad");
  EXPECT_EQ(read[0].check, "def gpus():\n  pass\n");
}

}  // namespace
}  // namespace provision::image
