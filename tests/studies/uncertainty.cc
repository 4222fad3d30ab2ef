#include "studies/models.h"
#include "studies/round_quantiles.h"
#include "support/refusal.h"

#include <ersatz/studies/uncertainty.h>

#include <numeric>

namespace ersatz::tests
{
  namespace
  {
    const double pi = std::acos(-1.0);

    Model
    ishigami()
    {
      return formula_model("a in [-pi, pi]; b in [-pi, pi]; c in [-pi, pi]; idle in [0, 1]",
                           {{"f", "sin(a) + 7*sin(b)^2 + 0.1*c^4*sin(a)"}});
    }

    const double of_a = std::pow(1 + 0.1 * std::pow(pi, 4) / 5, 2) / 2, of_b = 49.0 / 8;
    const double of_ac = 0.01 * std::pow(pi, 8) * 8 / 225, variance = of_a + of_b + of_ac;
    const Vector first_indices = {of_a / variance, of_b / variance, 0, 0};
    const Vector total_indices = {(of_a + of_ac) / variance, of_b / variance, of_ac / variance, 0};

    void
    expect_near(const Statistic &statistic, double exact, double most_error)
    {
      EXPECT_NEAR(statistic.value, exact, 5 * statistic.sampling_error + 1e-12);
      EXPECT_LT(statistic.sampling_error, most_error);
    }

    UncertaintyOptions
    moments_only(std::size_t n_samples, const std::vector<std::string> &distributions = {})
    {
      UncertaintyOptions options;
      options.n_samples       = n_samples;
      options.distributions   = distributions;
      options.n_index_samples = options.chaos_degree.emplace(0);
      return options;
    }
  } // namespace

  TEST(Uncertainty, MomentsAndSobolIndicesMatchIshigamisClosedForms)
  {
    const OutputStatistics f = quantify_uncertainty(ishigami()).outputs[0];
    expect_near(f.mean, 3.5, 2e-3);
    expect_near(f.deviation, std::sqrt(variance), 3e-3);
    for (std::size_t j = 0; j < 4; ++j)
      {
        expect_near(f.sobol_first[j], first_indices[j], 0.01);
        expect_near(f.sobol_total[j], total_indices[j], 0.01);
      }
  }

  TEST(Uncertainty, EachDistributionHasItsMomentsAndQuantiles)
  {
    const Model model =
      formula_model("k[5] in [0.01, 100]",
                    {{"a", "k[0]"}, {"b", "k[1]"}, {"c", "k[2]"}, {"d", "k[3]"}, {"e", "k[4]"}});
    const auto outputs =
      quantify_uncertainty(model,
                           moments_only(150001, {"k ~ uniform(2, 6); k[1] ~ LogUniform(1, 10)",
                                                 "k[2] ~ normal(50, 2, 50, 100)",
                                                 "k[3] = lognormal(2, 0.25)", "k[4]=7"}))
        .outputs;
    expect_near(outputs[0].mean, 4, 1e-4);
    expect_near(outputs[0].deviation, 4 / std::sqrt(12), 1e-4);
    expect_near(outputs[0].quantiles[1], 3, 1e-3);
    expect_near(outputs[1].mean, 9 / std::log(10), 1e-3);
    expect_near(outputs[1].quantiles[2], std::sqrt(10), 1e-3);
    expect_near(outputs[2].mean, 50 + 2 * std::sqrt(2 / pi), 1e-3);
    expect_near(outputs[2].deviation, 2 * std::sqrt(1 - 2 / pi), 1e-3);
    expect_near(outputs[3].mean, 2 * std::exp(0.25 * 0.25 / 2), 1e-3);
    EXPECT_NEAR(outputs[3].quantiles[4].value, 2 * std::exp(0.25 * 1.959964), 1e-3);
    EXPECT_EQ(outputs[4].mean.value, 7);
    EXPECT_EQ(outputs[4].deviation.value, 0);
  }

  TEST(Uncertainty, SamplingErrorsAreThoseSeenOverSeeds)
  {
    const Model        model   = formula_model("a in [0, 1]; b in [0, 1]", {{"f", "a + b"}});
    UncertaintyOptions options = moments_only(2048);
    options.events             = {"f > 1.5"};
    Vector squared_scores(4);
    for (options.seed = 0; options.seed < 60; ++options.seed)
      {
        const Uncertainty       result = quantify_uncertainty(model, options);
        const OutputStatistics &f      = result.outputs[0];
        const EventProbability &event  = result.probabilities[0];
        const Vector            scores = {
                     (f.mean.value - 1) / f.mean.sampling_error,
                     (f.deviation.value - std::sqrt(1.0 / 6)) / f.deviation.sampling_error,
                     (f.quantiles[1].value - std::sqrt(0.5)) / f.quantiles[1].sampling_error,
                     (event.value - 0.125) / event.sampling_error};
        for (std::size_t k = 0; k < scores.size(); ++k)
          squared_scores[k] += scores[k] * scores[k] / 60;
      }
    EXPECT_THAT(squared_scores, testing::Each(testing::AllOf(testing::Gt(0.4), testing::Lt(2.5))));
  }

  TEST(Uncertainty, BoundsEncloseTheTrueStatisticsOfACoarseModel)
  {
    UncertaintyOptions options;
    options.n_samples = 1001;
    options.events    = {"sum > 0.6", "sum <= 0.6"};
    Vector truths;
    options.on_points = [&](ConstView points) {
      for (std::size_t i = 0; i < points.n_rows; ++i)
        truths.push_back(1 / points(i, 0) + 1 / points(i, 1));
    };
    const Uncertainty result = quantify_uncertainty(coarse_model(), options);
    ASSERT_EQ(truths.size(), 1001);

    std::sort(truths.begin(), truths.end());
    const double share =
      (truths.end() - std::upper_bound(truths.begin(), truths.end(), 0.6)) / 1001.0;
    EXPECT_NE(result.probabilities[0].value, share);
    EXPECT_THAT(share, testing::AllOf(testing::Ge(result.probabilities[0].lower),
                                      testing::Le(result.probabilities[0].upper)));
    EXPECT_NEAR(result.probabilities[1].lower, 1 - result.probabilities[0].upper, 1e-12);
    const OutputStatistics &sum = result.outputs[0];
    EXPECT_NEAR(sum.mean.value, std::accumulate(truths.begin(), truths.end(), 0.0) / 1001,
                sum.mean.surrogate_error);
    EXPECT_NEAR(sum.quantiles[2].value, truths[500], sum.quantiles[2].surrogate_error);
  }

  TEST(Uncertainty, ASmallResidualGivesANarrowEnclosure)
  {
    UncertaintyOptions options = moments_only(4096);
    options.events             = {"f < 0.25"};
    const auto event =
      quantify_uncertainty(formula_model("a in [0, 1]", {{"f", "a"}}), options).probabilities[0];
    EXPECT_EQ(event.lower, 0.25);
    EXPECT_EQ(event.upper, 0.25);
  }

  TEST(Uncertainty, TheSeedDecidesAndTheThreadsDoNot)
  {
    const Model model = ishigami();
    const auto  run   = [&](std::uint64_t seed, unsigned int n_threads) {
      UncertaintyOptions options;
      options.n_samples    = 70000;
      options.chaos_degree = 3;
      options.seed         = seed;
      options.n_threads    = n_threads;
      Uncertainty result   = quantify_uncertainty(model, options);
      result.seed          = 0;
      return describe_as_json(model, result);
    };
    EXPECT_EQ(run(1, 1), run(1, 3));
    EXPECT_NE(run(1, 1), run(2, 1));
  }

  TEST(Uncertainty, WorksWithEverythingFixed)
  {
    UncertaintyOptions options;
    options.n_samples        = 32;
    options.distributions    = {"a = 2; b = 50"};
    const Uncertainty result = quantify_uncertainty(coarse_model(), options);
    EXPECT_DOUBLE_EQ(result.outputs[0].mean.value, 0.5);
    EXPECT_EQ(result.outputs[0].sobol_total[0].value, 0);
    EXPECT_THAT(describe(coarse_model(), result), testing::Not(testing::HasSubstr("nan")));
  }

  TEST(Uncertainty, RefusesUnknownNamesAndDistributionsThatLeaveTheRange)
  {
    const auto with = [](const std::string &statement) {
      return [=] { return quantify_uncertainty(coarse_model(), moments_only(64, {statement})); };
    };
    EXPECT_THAT(with("c ~ uniform(1, 2)"), is_refused_with("\"c\" is not a parameter"));
    EXPECT_THAT(with("a ~ uniform(0.5, 2)"), is_refused_with("0.5 is outside [1, 4]"));
    EXPECT_THAT(with("a ~ normal(2, 1)"), is_refused_with("18.1% of it lies outside [1, 4]"));
    EXPECT_THAT(with("a ~ normal(2, 1, 1, 5)"), is_refused_with("5 is outside"));
    EXPECT_THAT(with("a ~ normal(2, 0)"), is_refused_with("deviation is 0"));
    EXPECT_THAT(with("a ~ uniform(3, 2)"), is_refused_with("no interval"));
    EXPECT_THAT(with("a = 5"), is_refused_with("5 is outside"));
    EXPECT_THAT(with("a = 2,5"), is_refused_with("decimal points"));
    for (const char *statement : {"a", "a ~", "a ~ beta(1, 2)", "a ~ normal(2)", "a in [1, 2"})
      EXPECT_THAT(with(statement), is_refused_with("Write NAME")) << statement;

    UncertaintyOptions options;
    options.events = {"sun > 1"};
    EXPECT_THAT([&] { return quantify_uncertainty(coarse_model(), options); },
                is_refused_with("Did you mean \"sum\""));
    EXPECT_THAT([] { return quantify_uncertainty(coarse_model(), moments_only(0)); },
                is_refused_with("number of samples"));
  }

  TEST(PolynomialChaos, IsExactForAPolynomialUnderAnyDistribution)
  {
    const Model model =
      formula_model("a in [-9, 9]; b in [1, 100] log; c in [0, 1]", {{"f", "a^2 + a*log(b) + c"}});
    ChaosOptions options;
    options.degree        = 3;
    options.distributions = {"a ~ normal(0, 1)", "c = 0.5"};
    const PolynomialChaos  chaos(model, options);
    const ChaosStatistics &f     = chaos.statistics()[0];
    const double           width = std::log(100), whole = 2 + width * width / 3;
    EXPECT_EQ(chaos.n_terms(), 10);
    EXPECT_NEAR(f.mean, 1.5, 1e-8);
    EXPECT_NEAR(f.deviation, std::sqrt(whole), 1e-8);
    EXPECT_NEAR(f.sobol_first[1], 0, 1e-8);
    EXPECT_NEAR(f.sobol_total[1], width * width / 12 / whole, 1e-8);
    EXPECT_NEAR(chaos.evaluate(as_row(Vector{2, 10, 0.5}))(0, 0), 4.5 + 2 * std::log(10), 1e-8);
    EXPECT_THAT(
      [&] {
        return chaos.evaluate(as_row(Vector{2, 10, 0.6}));
      },
      is_refused_with("\"c\" is 0.6"));
  }

  TEST(PolynomialChaos, ConfirmsIshigamisIndices)
  {
    const ChaosStatistics f = PolynomialChaos(ishigami()).statistics()[0];
    EXPECT_THAT(f.sobol_first, testing::Pointwise(testing::DoubleNear(0.003), first_indices));
    EXPECT_THAT(f.sobol_total, testing::Pointwise(testing::DoubleNear(0.003), total_indices));
    EXPECT_LT(f.relative_error, 0.05);
  }

  TEST(RoundQuantiles, AreThoseOfTheSortedValuesWhateverTheBins)
  {
    std::mt19937 engine(1);
    const Vector levels = {0, 0.01, 0.5, 0.5001, 0.9, 1};
    for (unsigned int trial = 0; trial < 24; ++trial)
      {
        // Heavy tails, with ties in every second trial; bounds from tiny to infinite.
        Vector values(16 * 50), bounds;
        for (double &value : values)
          {
            value = std::cauchy_distribution<>()(engine);
            value = trial % 2 == 0 ? std::round(value) : value;
            bounds.push_back(std::pow(10, trial % 4 - 3.0) *
                             std::exponential_distribution<>()(engine));
          }
        if (trial > 20)
          bounds[trial] = HUGE_VAL;
        studies::Round round = {{}, values.data(), bounds.data()};
        for (std::size_t r = 0; r <= 16; ++r)
          round.starts[r] = 50 * r;
        const auto found = studies::quantiles_of(round, levels, -2.0 * (trial % 3), trial % 3);

        Vector sorted = values;
        std::sort(sorted.begin(), sorted.end());
        for (std::size_t k = 0; k < levels.size(); ++k)
          {
            studies::RoundQuantile expected = {sorted[std::min<std::size_t>(800 * levels[k], 799)]};
            for (std::size_t i = 0; i < values.size(); ++i)
              {
                expected.error =
                  std::max(expected.error, bounds[i] - std::abs(values[i] - expected.value));
                expected.n_below[i / 50] += values[i] <= expected.value ? 1 : 0;
              }
            ASSERT_EQ(found[k].value, expected.value) << trial;
            ASSERT_EQ(found[k].error, expected.error) << trial;
            ASSERT_EQ(found[k].n_below, expected.n_below) << trial;
          }
      }
  }
} // namespace ersatz::tests
