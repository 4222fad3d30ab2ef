#include "studies/models.h"
#include "support/refusal.h"

#include <ersatz/studies/optimization.h>

namespace ersatz::tests
{
  using testing::Contains;
  using testing::HasSubstr;

  namespace
  {
    OptimizationOptions
    least(const std::string &objective, const std::vector<std::string> &constraints = {})
    {
      OptimizationOptions options;
      options.objective   = objective;
      options.constraints = constraints;
      return options;
    }

    /// Two bars in a row, in units that are far from 1.
    Model
    bars()
    {
      return formula_model("a in [1e-4, 1] log; b in [1e-4, 1]", {{"sag", "1e-9/a + 4e-9/b"}});
    }
  } // namespace

  TEST(Optimization, MatchesTheClosedFormOfAConstrainedOptimum)
  {
    const Optimum result = optimize(bars(), least("7800*(a + b)", {"sag <= 3e-8", "b >= a"}));
    ASSERT_TRUE(result.is_feasible);
    EXPECT_NEAR(result.best[0], 0.1, 1e-5);
    EXPECT_NEAR(result.best[1], 0.2, 1e-5);
    EXPECT_NEAR(result.objective.value, 2340, 1e-3);
    EXPECT_LE(1e-9 / result.best[0] + 4e-9 / result.best[1], 3e-8);
    EXPECT_TRUE(result.constraints[0].is_active);
    EXPECT_FALSE(result.constraints[1].is_active);
  }

  TEST(Optimization, KeepsEqualitiesFixedValuesAndNarrowerRanges)
  {
    Optimum result = optimize(bars(), least("sag", {"a + b == 0.6"}));
    ASSERT_TRUE(result.is_feasible);
    EXPECT_NEAR(result.best[0], 0.2, 1e-5);

    OptimizationOptions options = least("sag");
    options.maximize            = true;
    options.distributions       = {"a = 0.5", "b in [0.25, 0.5]"};
    result                      = optimize(bars(), options);
    EXPECT_EQ(result.best, (Vector{0.5, 0.25}));
    EXPECT_DOUBLE_EQ(result.objective.value, 18e-9);

    options.distributions = {"a = 0.5; b = 0.5"};
    EXPECT_DOUBLE_EQ(optimize(bars(), options).objective.value, 10e-9);
  }

  TEST(Optimization, SeveralStartsFindTheDeepestOfManyMinima)
  {
    const Model model =
      formula_model("a in [-3, 4]; b in [-4, 3]", {{"f", "a^2 + b^2 - 3*cos(4*a) - 3*cos(4*b)"}});
    OptimizationOptions options = least("f");
    options.n_threads           = 1;
    const Optimum result        = optimize(model, options);
    EXPECT_NEAR(result.objective.value, -6, 1e-9);
    options.n_threads = 3;
    EXPECT_EQ(describe_as_json(model, optimize(model, options)), describe_as_json(model, result));
  }

  TEST(Optimization, AConstraintHoldsForTheTrueModelOfACoarseOne)
  {
    // The model's bound is sqrt(2) / a, so that it can vouch for no less than (1 + sqrt(2)) / a.
    const Optimum result = optimize(coarse_model(), least("a", {"sum <= 0.8"}));
    ASSERT_TRUE(result.is_feasible);
    EXPECT_LE(1 / result.best[0] + 1 / result.best[1], 0.8);
    EXPECT_NEAR(result.answer.outputs[0] + result.answer.output_bounds[0], 0.8, 1e-6);
    EXPECT_TRUE(result.constraints[0].is_certified);
  }

  TEST(Optimization, ReportsAnInfeasibleProblemWithTheNearestPoint)
  {
    Optimum result = optimize(bars(), least("a + b", {"sag <= 1e-9"}));
    EXPECT_FALSE(result.is_feasible);
    EXPECT_FALSE(result.constraints[0].holds);
    EXPECT_THAT(result.best, testing::Each(testing::DoubleNear(1, 1e-6)));
    EXPECT_THAT(describe_as_json(bars(), result), HasSubstr("\"best\": null"));

    result = optimize(coarse_model(), least("a", {"sum <= 0.26"}));
    EXPECT_FALSE(result.is_feasible);
    EXPECT_THAT(result.warnings, Contains(HasSubstr("not with room for its error")));
  }

  TEST(Optimization, AvoidsWhereAFormulaIsUndefined)
  {
    const Optimum result = optimize(bars(), least("b - log(b - 0.5)/4"));
    EXPECT_NEAR(result.best[1], 0.75, 1e-6);
  }

  TEST(Optimization, RefusesUnknownNamesAndWhatIsNoConstraint)
  {
    const auto with = [](const std::string &objective, const std::string &constraint) {
      return [=] { return optimize(bars(), least(objective, {constraint})); };
    };
    EXPECT_THAT(with("sagg", "a <= 1"), is_refused_with("Did you mean \"sag\""));
    EXPECT_THAT(with("sag", "c <= 1"), is_refused_with("\"c\""));
    EXPECT_THAT(with("sag", "a + b"), is_refused_with("is not a constraint"));
    EXPECT_THAT(with("log(-a)", "a <= 1"), is_refused_with("not finite"));
  }
} // namespace ersatz::tests
