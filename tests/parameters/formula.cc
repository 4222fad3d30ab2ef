#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include "parameters/formulas.h"
#include "support/files.h"
#include "support/refusal.h"

#include <cmath>

namespace ersatz::tests
{
  namespace
  {
    const ParameterSpace space("a in [-2, 2]; b in [-2, 2]; k[3] in [0.5, 2]");
    const Vector         point = {3, -2, 10, 20, 30};
    const Formula        a = Formula::parameter(0), b = Formula::parameter(1);

    double
    value_of(const std::string &text)
    {
      return evaluate(parse_in(space, text), point);
    }

    auto
    parsing(const std::string &text)
    {
      return [text] { parse_in(space, text); };
    }

    std::string
    repeated(const std::string &part, std::size_t count)
    {
      std::string text;
      while (count-- > 0)
        text += part;
      return text;
    }

    std::vector<Formula>
    random_formulas(const std::vector<Formula> &variables)
    {
      std::mt19937         random(1);
      std::vector<Formula> formulas(400);
      for (Formula &formula : formulas)
        formula = random_formula(random, variables, 5);
      return formulas;
    }

    bool
    are_same(double x, double y)
    {
      return x == y || (std::isnan(x) && std::isnan(y));
    }
  } // namespace

  TEST(FormulaParser, FollowsTheRulesOfPrecedence)
  {
    const std::map<std::string, double> values = {
      {"-a^2", -9},
      {"2^3^2", 512},
      {"2^-1", 0.5},
      {"2^-b^2", 1. / 16},
      {"a^0", 1},
      {"b^-3", -0.125},
      {"a - b - 1", 4},
      {"12/a/b*3", -6},
      {"a*-b", 6},
      {"1 + 2*a^2", 19},
      {" +.5e1\t+ 1. ", 6},
      {"a > b", 1},
      {"a <= b", 0},
      {"a >= 3", 1},
      {"a == 3 && b != -2", 0},
      {"a > 0 || b > 0 && b > 1", 1},
      {"1 + a < 2*a", 1},
      {"a - 1 - 2 + 3 - 4 - 5 - 6 + 7 - 8 - 9 + b - 11", -35}};
    for (const auto &[text, value] : values)
      EXPECT_EQ(value_of(text), value) << text;
  }

  TEST(FormulaParser, KnowsFunctionsInAnyLetterCase)
  {
    const std::map<std::string, double> values = {{"SIN(Pi/6)", 0.5},
                                                  {"Max(b, 1, a, 2)", 3},
                                                  {"min(a, b)", -2},
                                                  {"IF(b > 0, 1, a)", 3},
                                                  {"atan2(a, b)", std::atan2(3, -2)},
                                                  {"floor(b/3) + ceil(a/2)", 1},
                                                  {"log(exp(a))", 3},
                                                  {"asin(1/a)", std::asin(1. / 3)},
                                                  {"acos(b/a)", std::acos(-2. / 3)},
                                                  {"atan(b)", std::atan(-2)},
                                                  {"sinh(b)", std::sinh(-2)},
                                                  {"cosh(b)", std::cosh(2)},
                                                  {"log10(k[0])", 1},
                                                  {"pow(a, b)", 1. / 9}};
    for (const auto &[text, value] : values)
      EXPECT_DOUBLE_EQ(value_of(text), value) << text;
  }

  TEST(FormulaParser, ExpandsSumsAndIndexesArrays)
  {
    EXPECT_EQ(value_of("sum(i, 0, 2, sum(j, 0, i, k[j]))"), 100);
    EXPECT_EQ(value_of("sum(i, 1, 0, a)"), 0);
    EXPECT_EQ(value_of("sum(i, 0, 2, if(i > 0 && k[i - 1] > 15, 1, 0) + if(i < 2, k[i + 1], 0))"),
              51);
    EXPECT_EQ(value_of("k[a + b]"), 20);
    for (const char *text : {"k[a]", "k[b]", "k[a/2]"})
      EXPECT_TRUE(std::isnan(value_of(text))) << text;
  }

  TEST(FormulaParser, RefusalsNameThePlaceCauseAndRemedy)
  {
    EXPECT_THAT(parsing("1,5"), is_refused_with("\"1,5\"", "character 2", "1.5"));
    EXPECT_THAT(parsing("2a"), is_refused_with("character 2", "Write *"));
    EXPECT_THAT(parsing("a**2"), is_refused_with("powers with ^"));
    EXPECT_THAT(parsing("(a + b"), is_refused_with("its end", "\")\""));
    EXPECT_THAT(parsing(""), is_refused_with("expected a number"));
    EXPECT_THAT(parsing("a − b"), is_refused_with("ASCII"));
    EXPECT_THAT(parsing("1 + A"), is_refused_with("character 5", "Did you mean \"a\""));
    EXPECT_THAT(parsing("sqr(a)"), is_refused_with("Did you mean \"sqrt\""));
    EXPECT_THAT(parsing("k[3]"), is_refused_with("no k[3]", "0 to 2"));
    EXPECT_THAT(parsing("k"), is_refused_with("is an array"));
    EXPECT_THAT(parsing("exp(1,5)"), is_refused_with("1 argument, not 2"));
    EXPECT_THAT(parsing("max(a)"), is_refused_with("2 or more"));
    EXPECT_THAT(parsing("0 < a < 1"), is_refused_with("&&"));
    EXPECT_THAT(parsing("sum(i, 0, a, i)"), is_refused_with("whole numbers"));
    EXPECT_THAT(parsing("1e999"), is_refused_with("double precision"));
  }

  TEST(FormulaParser, RefusesWhatIsPastItsLimits)
  {
    EXPECT_EQ(value_of(repeated("(", 200) + "a" + repeated(")", 200)), 3);
    for (const char *opening : {"(", "-", "2^", "abs(", "k["})
      EXPECT_THAT(parsing(repeated(opening, 100000) + "1"), is_refused_with("200 deep"));
    EXPECT_THAT(parsing("sum(i, 0, 1e12, a)"), is_refused_with("fewer terms"));
    EXPECT_THAT(parsing("sum(i, 0, 9999, sum(j, 0, 9999, 1))"), is_refused_with("fewer terms"));
    EXPECT_THAT(parsing(repeated("1+", 500001)), is_refused_with("longer than"));
  }

  TEST(FormulaParser, ReadsBackWhatIsPrinted)
  {
    const Symbols symbols = space.symbols();
    for (const char *text : {"-a^2 + (a - b)*k[floor(a)]", "a - (b - 1)/(a*b)", "(-2)^(a^b)",
                             "if(a < b || b == 1, min(a, k[2]), -(a + b))"})
      EXPECT_EQ(to_string(parse_formula(text, symbols), symbols), text);
    EXPECT_EQ(to_string(a + b, symbols, 3), "a +...");
  }

  TEST(Formula, DeepAndSharedFormulasCostOnlyTheirNodes)
  {
    const auto doubled = [] {
      Formula formula = a;
      for (int i = 0; i < 200; ++i)
        formula = formula + formula;
      return formula;
    };
    EXPECT_EQ(doubled(), doubled());
    EXPECT_EQ(derivative(doubled(), a), Formula(0x1p200));

    Formula chain = a;
    for (int i = 0; i < 200000; ++i)
      chain = chain + b;
    EXPECT_EQ(evaluate(chain, point), 3 - 400000);
    EXPECT_EQ(substitute(chain,
                         [](const Formula &node) {
                           return node == b ? std::optional<Formula>(0) : std::nullopt;
                         }),
              a);
  }

  TEST(Formula, VisitsEachDistinctNodeOnce)
  {
    unsigned int n_nodes = 0;
    visit((a + b) * (a + b) - a, [&](const Formula &) { return ++n_nodes > 0; });
    EXPECT_EQ(n_nodes, 5U);
  }

  TEST(Formula, DerivativesMatchCentralDifferences)
  {
    const Vector at = {0.7, -0.4, 0.6, 1.1, 1.7};
    for (const char *text :
         {"1.1 + a*sin(b)", "k[0]^k[1]/cos(a) - tan(b)*tanh(a*b)",
          "atan2(a, b)*sqrt(k[2]) + log(a)*exp(-b)", "max(a, b)*min(a, k[0])*abs(b)^2.5",
          "if(b > 0, sqrt(b), a*k[floor(k[1])])"})
      {
        const Formula formula = parse_in(space, text);
        Vector        gradient(at.size());
        FormulaProgram({formula, a}).pull_back(as_row(at), as_row(Vector{2, 1}), as_row(gradient));
        for (unsigned int j = 0; j < at.size(); ++j)
          {
            Vector ahead = at, behind = at;
            ahead[j] += 1e-6;
            behind[j] -= 1e-6;
            const double slope = (evaluate(formula, ahead) - evaluate(formula, behind)) / 2e-6;
            EXPECT_NEAR(evaluate(derivative(formula, Formula::parameter(j)), at), slope, 1e-8)
              << text;
            EXPECT_NEAR(gradient[j], 2 * slope + (j == 0), 1e-8) << text;
          }
      }
  }

  TEST(FormulaProgram, ResultsDoNotDependOnTheBatch)
  {
    const std::vector<Formula> formulas = random_formulas({a, b});
    const FormulaProgram       program(formulas);
    Matrix                     points = random_points(space, 75, 1);
    points.append_rows(corner_points(space, 32, 1));
    const Matrix together = evaluate(formulas, points);
    Vector       alone(formulas.size());
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        program.evaluate(points.view().rows(i, 1), as_row(alone));
        for (std::size_t k = 0; k < alone.size(); ++k)
          ASSERT_PRED2(are_same, together(i, k), alone[k]) << to_string(formulas[k], {});
      }
  }

  TEST(FormulaProgram, PositionsActLikeParameters)
  {
    const Formula x = Formula::position(0), y = Formula::position(1);
    Matrix        points = random_points(space, 300, 1);
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      points(i, 2) = 0.75;
    const Matrix expected = evaluate(random_formulas({a, b, Formula::parameter(2)}), points);

    Matrix transposed(expected.n_columns(), expected.n_rows());
    FormulaProgram(random_formulas({x, y, a}))
      .evaluate({0.75}, points, transposed.view().transposed());
    for (std::size_t i = 0; i < expected.n_rows(); ++i)
      for (std::size_t k = 0; k < expected.n_columns(); ++k)
        ASSERT_PRED2(are_same, transposed(k, i), expected(i, k));
  }

  TEST(FormulaProgram, MinimaAndMaximaKeepNaN)
  {
    for (const char *text :
         {"min(log(b), a)", "min(a, log(b))", "max(log(b), a)", "max(a, log(b))"})
      EXPECT_TRUE(std::isnan(value_of(text))) << text;
  }

  TEST(FormulaProgram, ZeroHasNoSign)
  {
    EXPECT_EQ(value_of("exp(-1/max(0, -(a - 3)))"), 0);
    EXPECT_GT(value_of("atan2(-(a - 3), b)"), 3);
  }

  TEST(FormulaProgram, RefusesArraysOfTheWrongShape)
  {
    EXPECT_THAT([] { return evaluate(b, {1.}); }, is_refused_with("2 parameters"));
    EXPECT_THAT([] { return evaluate(Formula::position(0), {}); }, is_refused_with("1 position"));
  }

  TEST(FormulaProgram, SurvivesAFileAndRefusesADamagedOne)
  {
    const ScratchFolder        folder;
    const std::vector<Formula> formulas = random_formulas({a, b, Formula::position(7)});
    ArchiveWriter              writer("test");
    FormulaProgram(formulas).save(writer.section("sound"));
    ArchiveWriter circular = writer.section("circular");
    circular.put("constants", Vector{1});
    circular.put("steps", std::vector<std::int64_t>{int(Operation::sin), 1, 1});
    circular.put("results", std::vector<std::int64_t>{1});
    writer.save(folder.path / "file");

    const ArchiveReader reader(folder.path / "file", "test");
    EXPECT_EQ(FormulaProgram::load(reader.section("sound"), 2).formulas(), formulas);
    EXPECT_THAT([&] { return FormulaProgram::load(reader.section("sound"), 1); },
                is_refused_with("out of range"));
    EXPECT_THAT([&] { return FormulaProgram::load(reader.section("circular"), 1); },
                is_refused_with("out of range"));
  }
} // namespace ersatz::tests
