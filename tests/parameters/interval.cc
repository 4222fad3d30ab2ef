#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>
#include <ersatz/parameters/sampling.h>

#include "parameters/formulas.h"

#include <gtest/gtest.h>

namespace ersatz::tests
{
  namespace
  {
    const ParameterSpace space(
      "a in [0, 1]; h in [0, 5]; k in [1e-6, 1e6] log; nu in [-0.3, 0.49]; c[100] in [-1, 1]");

    SignSearch
    search(const std::string &text, bool allow_zero, std::size_t n_max_boxes = 2000)
    {
      return find_violation(parse_in(space, text), box_of(space), {{-1, 1}, {0, 0.999}}, allow_zero,
                            n_max_boxes);
    }
  } // namespace

  TEST(Interval, EnclosuresAndProofsHoldAtSampledPoints)
  {
    std::mt19937 random(2);
    unsigned int n_proved = 0;
    for (unsigned int trial = 0; trial < 3000; ++trial)
      {
        const auto range = [&](const char *name) {
          const double lower = (random() % 17 - 8.) / 4;
          return Parameter{name, lower, lower + (random() % 12) / 4.};
        };
        const ParameterSpace box({range("a"), range("b")});
        const Formula        formula =
          random_formula(random, {Formula::parameter(0), Formula::parameter(1)}, 5);
        Matrix points = random_points(box, 40, trial);
        points.append_rows(corner_points(box, 4, 0));

        const Matrix     values    = evaluate({formula}, points);
        const Interval   enclosure = enclose(formula, box_of(box));
        const SignSearch sign      = find_violation(formula, box_of(box), {}, false, 100);
        SCOPED_TRACE(to_string(formula, box.symbols()));
        for (std::size_t i = 0; i < values.size(); ++i)
          {
            const double value = values(i, 0);
            ASSERT_TRUE(std::isnan(enclosure.lower) ||
                        (enclosure.lower <= value && value <= enclosure.upper));
            ASSERT_TRUE(!sign.proved || (value > 0 && std::isfinite(value)));
          }
        if (sign.point)
          {
            const double value = evaluate(formula, *sign.point);
            ASSERT_FALSE(value > 0 && std::isfinite(value));
          }
        n_proved += sign.proved;
      }
    EXPECT_GT(n_proved, 300U);
  }

  TEST(Interval, ProvesOrdinaryCoefficientsPositive)
  {
    for (const char *text :
         {"k/(2*(1 + nu))", "k/(1 - 2*nu)", "k*k - k^2/4", "k - 0.9*k*a", "1.1 + a*sin(h*x)",
          "x^2 - x + 0.26", "1.01 + c[floor(10*y) + 10*floor(9*a)]",
          "2 + sum(i, 1, 100, c[i - 1]*sin(i*pi*x)/i^2)",
          "1.4 + sum(i, 1, 25, c[i - 1]*sin(i*pi*y)/i^2)", "exp(sum(i, 0, 99, c[i]*x^i))",
          "if(x > 0.5, 1 + sqrt(x - 0.5), 1)", "101 - sum(i, 0, 99, c[i]*(1 - a) + a*c[i])/2"})
      EXPECT_TRUE(search(text, false).proved) << text;
  }

  TEST(Interval, ProvesRangesThatTouchZero)
  {
    for (const char *text :
         {"h", "h*x^2", "a - 0", "1 - a", "h - h*a", "a - a^2", "sin(pi*a)", "exp(h) - 1",
          "sqrt(h)*(1 - x^2)", "h^1.5", "1/(1/h + 1/k)", "0.3*h - 0.3*h*y"})
      {
        EXPECT_TRUE(search(text, true).proved) << text;
        EXPECT_TRUE(search(text, false).point) << text;
      }
  }

  TEST(Interval, FindsThinSlivers)
  {
    for (const char *text :
         {"1 - 2*exp(-1e20*(a - 0.3)^2)", "if(abs(h - pi) < 1e-13, -1, 1)", "(a - 0.3)^2",
          "1/(a - 0.3)^2", "abs(k - 1e-3) - 1e-15",
          "(a - 0.3)^2 + (x - 0.7)^2 + (nu - 0.1)^2 - 1e-18",
          "99.999999 + sum(i, 0, 99, (-1)^i*c[i])",
          "sum(i, 0, 99, 2 + c[i])*sqrt(abs(y - 0.123) - 1e-12)", "2 + c[floor(100*a)]"})
      {
        const SignSearch found = search(text, false);
        ASSERT_TRUE(found.point) << text;
        EXPECT_FALSE(found.proved);
        Vector value(1);
        FormulaProgram({parse_in(space, text)})
          .evaluate(*found.point, as_row(found.position), as_row(value));
        EXPECT_FALSE(value[0] > 0 && std::isfinite(value[0])) << text;
      }
  }

  TEST(Interval, ClaimsNothingWhenTheBudgetRunsOut)
  {
    const SignSearch found = search("sin(h)^2 + cos(h)^2 - 0.999999", false, 10);
    EXPECT_FALSE(found.proved);
    EXPECT_FALSE(found.point);
  }
} // namespace ersatz::tests
