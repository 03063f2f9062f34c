#include <gtest/gtest.h>

#include "packages/pip/solver.hpp"

namespace provision {
namespace {

TEST(PipConflict, BoundsThatExcludeEachOtherAreAContradiction) {
  EXPECT_TRUE(
      is_contradiction({"The user requested torch==2.0", "vllm 1.0 depends on torch==1.0"}));
  EXPECT_TRUE(is_contradiction({"old 1.0 depends on numpy<2 and >=1.20; extra == \"all\"",
                                "The user requested (constraint) numpy>=2"}));
  EXPECT_TRUE(is_contradiction({"The user requested torch==3.*", "vllm 2.0 depends on torch==2.0",
                                "vllm 1.0 depends on torch==1.0"}));
}

TEST(PipConflict, AVersionThatIsOnlyMissingIsNone) {
  EXPECT_FALSE(is_contradiction({"app 2.0 depends on mine==2", "app 1.0 depends on mine==1"}));
  EXPECT_FALSE(is_contradiction({"app 1.0 depends on mine>1", "The user requested mine<1.0.1"}));
  EXPECT_FALSE(is_contradiction(
      {"vllm 1.0 depends on torch==2.0", "The user requested (constraint) torch==2.0+cu126"}));
  EXPECT_FALSE(is_contradiction({}));
}

}  // namespace
}  // namespace provision
