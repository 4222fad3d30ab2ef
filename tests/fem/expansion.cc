#include "fem/affine/expansion.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_parser.h>
#include <ersatz/parameters/formula_program.h>

#include "fem/physics/formula_tools.h"

#include <gmock/gmock.h>

#include <random>

namespace ersatz::fem
{
  namespace
  {
    Formula
    parse(const std::string &text)
    {
      return parse_formula(text, {{{"a", Formula::parameter(0)},
                                   {"b", Formula::parameter(1)},
                                   {"x", Formula::position(0)},
                                   {"y", Formula::position(1)}},
                                  {}});
    }
  } // namespace

  TEST(Expansion, EqualsItsFormulaWithTheFewestProducts)
  {
    const std::vector<std::pair<std::string, std::size_t>> cases = {
      {"a*x + a*y^2", 1},
      {"a*x + b*x", 1},
      {"(1 + a*x)*(1 + b*x)", 3},
      {"(x - a)^2 + (y - b)^2", 4},
      {"(2*a + 2*b)*x + (a + b)*y/3", 1},
      {"x/(a*y + b*y)", 1},
      {"exp(a + 2*x)", 1},
      {"10^(a - y)", 1},
      {"sin(x + a)", 2},
      {"cos(b - y)", 2},
      {"sqrt(a*a*x + a*a*y)", 1},
      {"(a*x)^1.5", 1},
      {"log(a*x)", 2},
      {"abs((a - 1)*(x - 1))", 1},
      {"if(a > b, a*x, y)", 2},
      {"if(x < y, a, b*x)", 2},
      {"(a*x)^-2", 1},
      {"a*x - x*a", 0}};
    std::mt19937                           random(1);
    std::uniform_real_distribution<double> uniform(0.1, 2);
    for (const auto &[text, n_products] : cases)
      {
        const std::optional<Expansion> expansion = expand(parse(text));
        ASSERT_TRUE(expansion) << text;
        EXPECT_EQ(expansion->size(), n_products) << text;
        for (int trial = 0; trial < 10; ++trial)
          {
            const Vector point    = {uniform(random), uniform(random)},
                         position = {uniform(random), uniform(random)};
            double sum            = 0;
            for (const auto &[of_parameters, of_position] : *expansion)
              sum += evaluate(of_parameters.to_formula(), point) *
                     at_position(of_position, position).value();
            const double truth = evaluate(at_position(parse(text), position), point);
            EXPECT_NEAR(sum, truth, 1e-13 * (1 + std::abs(truth))) << text;
          }
      }
  }

  TEST(Expansion, IsNotClaimedForWhatDoesNotSeparate)
  {
    for (const char *text : {"exp(a*x)", "1/(1 + a*x)", "sqrt(a + x)", "max(a, x)",
                             "if(x < a, 1, 2)", "x^a", "sin(a*x)", "floor(a + x)"})
      EXPECT_FALSE(expand(parse(text))) << text;
  }

  TEST(EigenvalueRange, EnclosesTheSpectrumClosely)
  {
    std::mt19937                     random(2);
    std::normal_distribution<double> normal;
    for (int trial = 0; trial < 300; ++trial)
      {
        // Every third matrix has a double eigenvalue, where the closed form is least accurate.
        const std::size_t size = 2 + trial % 2;
        const Vector      axis = {normal(random), normal(random), normal(random)};
        Matrix            numbers(size, size);
        FormulaMatrix     formulas = identity(size);
        for (std::size_t i = 0; i < size; ++i)
          for (std::size_t j = 0; j <= i; ++j)
            formulas[i][j] = formulas[j][i] = numbers(i, j) = numbers(j, i) =
              trial % 3 == 0 ? (i == j ? 1 : 0) + axis[i] * axis[j] : normal(random);

        const Vector       spectrum = symmetric_eigenpairs(numbers).values;
        const FormulaRange range    = eigenvalue_range(formulas);
        EXPECT_THAT(spectrum.back() - range.lower.value(),
                    testing::AllOf(testing::Ge(-1e-15), testing::Lt(1e-5)));
        EXPECT_THAT(range.upper.value() - spectrum.front(),
                    testing::AllOf(testing::Ge(-1e-15), testing::Lt(1e-5)));
      }
  }
} // namespace ersatz::fem
