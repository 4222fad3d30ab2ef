#include "workflow/built_problem.h"

namespace ersatz::tests
{
  TEST(ReferenceModels, DefaultsMeetTheToleranceWithTrueBounds)
  {
    if (!std::filesystem::exists(shared_folder / "problems"))
      GTEST_SKIP() << "The reference problems are not here.";
    for (const std::string name : {"block3", "inclusion", "frame", "flag"})
      {
        SCOPED_TRACE(name);
        BuiltProblem built(
          ProblemFile::read(shared_folder / "problems" / (name + ".prm"), small_network));
        EXPECT_TRUE(built.fresh.reached_tolerance);
        Vector bounds = built.model.evaluate_batch(built.fresh_points(2000)).error_bounds;
        std::sort(bounds.begin(), bounds.end());
        EXPECT_LE(bounds[1980], 1e-4);

        const CheckReport report = built.check(20);
        ASSERT_TRUE(report.certified);
        for (const MethodCheck &method : {*report.reduced, *report.network})
          {
            EXPECT_GE(method.min_effectivity, 1);
            for (const OutputCheck &output : method.outputs)
              EXPECT_EQ(output.coverage, 1) << output.name;
          }
        EXPECT_TRUE(name != "block3" || report.reduced->median_effectivity < 3);
      }
  }
} // namespace ersatz::tests
