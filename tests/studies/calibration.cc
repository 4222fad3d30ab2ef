#include "studies/markov_chains.h"
#include "studies/models.h"
#include "support/files.h"
#include "support/refusal.h"

#include <ersatz/parameters/sampling.h>

namespace ersatz::tests
{
  using testing::Contains;
  using testing::HasSubstr;

  namespace
  {
    Model
    linear_model()
    {
      return formula_model("a in [-10, 10]; b in [-10, 10]", {{"s", "a + b"}, {"t", "a"}});
    }

    /// Within what the sampling error of the chains allows.
    void
    expect_moments(const ParameterPosterior &posterior, double mean, double deviation)
    {
      const double error = 4 * deviation / std::sqrt(posterior.n_effective_samples);
      EXPECT_NEAR(posterior.mean, mean, error);
      EXPECT_NEAR(posterior.deviation, deviation, error);
    }
  } // namespace

  TEST(Calibration, MatchesAGaussianPosterior)
  {
    CalibrationOptions options;
    options.n_effective_samples = 10000;
    const Calibration result = calibrate(linear_model(), {{"s", 3, 0.1}, {"t", 1, 0.2}}, options);
    EXPECT_NEAR(result.best[0], 1, 1e-8);
    EXPECT_NEAR(result.best[1], 2, 1e-8);
    expect_moments(result.posteriors[0], 1, 0.2);
    expect_moments(result.posteriors[1], 2, std::sqrt(0.05));
    EXPECT_NEAR(result.posteriors[0].upper, 1 + 1.96 * 0.2, 0.02);
    EXPECT_NEAR(result.correlations(0, 1), -0.2 / std::sqrt(0.05), 0.01);
    EXPECT_THAT(result.warnings, testing::IsEmpty());
  }

  TEST(Calibration, WeighsANormalPriorAndRepeatedMeasurements)
  {
    CalibrationOptions options;
    options.distributions = {"a ~ normal(0, 1)", "b = 0"};
    const Calibration result =
      calibrate(linear_model(), {{"t", 1, 1}, {"t", 2, 1}, {"s", 1, 1}}, options);
    EXPECT_NEAR(result.best[0], 1, 1e-7);
    EXPECT_NEAR(result.chi_square, 1, 1e-6);
    ASSERT_EQ(result.posteriors.size(), 1);
    expect_moments(result.posteriors[0], 1, 0.5);
  }

  TEST(Calibration, CredibleIntervalsCoverTheTruthAsOftenAsTheyClaim)
  {
    const Model        model  = formula_model("a in [0.5, 4] log; b in [0, 2]",
                                              {{"s", "b/a + 1/a"}, {"t", "exp(-a) + b^2"}, {"u", "a*b"}});
    const Matrix       truths = random_points(model.space(), 200, 1);
    const Matrix       noise  = random_points(ParameterSpace("n[3] in [-8, 8] normal"), 200, 2);
    const Matrix       exact  = model.evaluate_batch(truths).outputs;
    CalibrationOptions options;
    options.n_effective_samples = 400;
    options.n_chains = options.n_starts = 8;

    std::vector<int> n_covered(2);
    for (options.seed = 0; options.seed < 200; ++options.seed)
      {
        std::vector<Measurement> data;
        for (std::size_t k = 0; k < 3; ++k)
          data.push_back(
            {model.output_names()[k], exact(options.seed, k) + 0.1 * noise(options.seed, k), 0.1});
        for (const ParameterPosterior &own : calibrate(model, data, options).posteriors)
          n_covered[own.parameter] += own.lower <= truths(options.seed, own.parameter) &&
                                      truths(options.seed, own.parameter) <= own.upper;
      }
    EXPECT_THAT(n_covered, testing::Each(testing::AllOf(testing::Ge(180), testing::Le(198))));
  }

  TEST(Calibration, FollowsAThinRingAndSaysWhatItCannotIdentify)
  {
    const Model model = formula_model("a in [-2, 2]; b in [-2, 2]; c in [0, 1]; idle in [0, 1]",
                                      {{"r", "sqrt(a^2 + b^2)"}, {"s", "c"}});
    const Calibration result = calibrate(model, {{"r", 1, 0.01}, {"s", 0.5, 0.01}});
    EXPECT_TRUE(result.is_converged);
    EXPECT_TRUE(result.fits);
    expect_moments(result.posteriors[0], 0, std::sqrt(0.5));
    expect_moments(result.posteriors[3], 0.5, std::sqrt(1.0 / 12));
    EXPECT_THAT(result.warnings, Contains(HasSubstr("cannot identify a, b, idle:")));
  }

  TEST(Calibration, CrossesAVeryThinStraightRidgeInFewSteps)
  {
    const Model model = formula_model("a in [0.1, 10] log; b in [0.1, 10] log", {{"s", "a*b"}});
    const Calibration result = calibrate(model, {{"s", 1, 1e-4}});
    EXPECT_LT(result.n_steps, 5000);
    expect_moments(result.posteriors[0], 9.9 / std::log(100),
                   std::sqrt(49.995 / std::log(100) - std::pow(9.9 / std::log(100), 2)));
    EXPECT_THAT(result.warnings, Contains(HasSubstr("cannot identify a, b:")));
  }

  TEST(Calibration, WeighsTwoModes)
  {
    // The mode at a = 1 is twice as wide as that at a = -0.5.
    const Model       model  = formula_model("a in [-2, 2]", {{"s", "max(a, -2*a)"}});
    const Calibration result = calibrate(model, {{"s", 1, 0.02}});
    EXPECT_TRUE(result.is_converged);
    expect_moments(result.posteriors[0], 0.5, std::sqrt(0.5));
  }

  TEST(Calibration, SaysWhenTheModelCannotFit)
  {
    const Calibration result = calibrate(linear_model(), {{"s", 3, 0.1}, {"t", 12, 0.1}});
    EXPECT_FALSE(result.fits);
    EXPECT_NEAR(result.chi_square, 400, 1e-6);
    EXPECT_THAT(result.warnings, Contains(HasSubstr("cannot fit the data")));
    EXPECT_THAT(result.warnings, Contains(HasSubstr("end of the range of a")));
  }

  TEST(Calibration, TheShiftCoversWhatACoarseModelMisses)
  {
    CalibrationOptions options;
    options.distributions = {"b = 20"};
    const Calibration result =
      calibrate(coarse_model(), {{"sum", 1 / 2.0 + 1 / 20.0, 0.005}}, options);
    EXPECT_GT(std::abs(result.posteriors[0].mean - 2), 5 * result.posteriors[0].deviation);
    EXPECT_NEAR(result.posteriors[0].mean, 2, result.posteriors[0].shift_estimate);
    EXPECT_THAT(result.warnings, Contains(HasSubstr("surrogate's error")));
  }

  TEST(Calibration, DoesNotDependOnTheThreads)
  {
    const auto run = [](unsigned int n_threads) {
      CalibrationOptions options;
      options.n_threads = n_threads;
      return describe_as_json(linear_model(), calibrate(linear_model(), {{"s", 3, 0.1}}, options));
    };
    EXPECT_EQ(run(1), run(3));
  }

  TEST(Calibration, SaysWhenTheChainsStoppedShort)
  {
    CalibrationOptions options;
    options.n_max_steps      = 1;
    const Calibration result = calibrate(linear_model(), {{"s", 3, 0.1}}, options);
    EXPECT_FALSE(result.is_converged);
    EXPECT_THAT(result.warnings, Contains(HasSubstr("not converged")));
  }

  TEST(Calibration, EffectiveSampleSizeIsThatOfAnAutoregression)
  {
    Matrix draws = random_points(ParameterSpace("n[8] in [-8, 8] normal"), 10000, 3);
    for (std::size_t i = 8; i < draws.size(); ++i)
      draws.data()[i] += 0.8 * draws.data()[i - 8];
    const studies::Mixing mixing = studies::measure_mixing(draws);
    EXPECT_NEAR(mixing.n_effective_samples, 80000 / 9.0, 900);
    EXPECT_NEAR(mixing.r_hat, 1, 0.005);

    for (std::size_t i = 0; i < draws.n_rows(); ++i)
      draws(i, 0) += 5;
    EXPECT_GT(studies::measure_mixing(draws).r_hat, 1.3);
  }

  TEST(Calibration, ReadsMeasurementsAndRefusesBadOnesByRow)
  {
    const ScratchFolder folder;
    const auto          read = [&](const std::string &text) {
      return [&folder, text] {
        return read_measurements(folder.write("data.csv", text), linear_model());
      };
    };
    const std::vector<Measurement> data = read("Sigma;Output;Value\r\n0,5; t ;1,25\r\n")();
    ASSERT_EQ(data.size(), 1);
    EXPECT_EQ(std::tie(data[0].output, data[0].value, data[0].sigma), std::tuple("t", 1.25, 0.5));

    EXPECT_THAT(read("output,value,sigma\ns,1,1\nt,1,0\n"), is_refused_with("row 2", "sigma is 0"));
    EXPECT_THAT(read("output,value,sigma\ns,1,-1\n"), is_refused_with("row 1", "sigma is -1"));
    EXPECT_THAT(read("output,value,sigma\nw,1,1\n"), is_refused_with("\"w\" is not an output"));
    EXPECT_THAT(read("output,value,sigma\n"), is_refused_with("no measurements"));
    EXPECT_THAT(
      [] {
        return calibrate(linear_model(), {{"s", 1, 0}});
      },
      is_refused_with("sigma is 0"));
  }
} // namespace ersatz::tests
