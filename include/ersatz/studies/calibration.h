#pragma once

#include <ersatz/studies/distribution.h>
#include <ersatz/studies/study.h>

namespace ersatz
{
  /// An output as it was measured, with independent normal noise of deviation `sigma`.
  struct Measurement
  {
    std::string output;
    double      value = 0;
    double      sigma = 0;
  };

  /// The table at @p path, with the columns `output`, `value` and `sigma`.
  /// @throws ExcInvalidInput naming the row of an unknown output or a sigma that is not positive.
  [[nodiscard]] std::vector<Measurement>
  read_measurements(const std::filesystem::path &path, const Model &model);

  /// How calibrate() searches and samples. The distributions are the prior.
  struct CalibrationOptions : StudyOptions
  {
    unsigned int n_starts = 32;
    unsigned int n_chains = 32;

    /// The chains run until every parameter has this many effective samples, and an R-hat of at
    /// most 1.05, or until each has made `n_max_steps` steps.
    std::size_t n_effective_samples = 1000;
    std::size_t n_max_steps         = 50000;

    /// The probability in each credible interval.
    double level = 0.95;
  };

  /// The posterior of one parameter that is not fixed.
  struct ParameterPosterior
  {
    std::size_t parameter = 0;

    double mean      = 0;
    double deviation = 0;
    double median    = 0;

    /// The credible interval, with equal tails.
    double lower = 0;
    double upper = 0;

    double n_effective_samples = 0;

    /// The split-chain ratio of all the spread to that within chains; 1 at convergence.
    double r_hat = 0;

    /// False if the posterior keeps over 70% of the prior's deviation or if, to first order, the
    /// data alone would leave more than all of it.
    bool is_identified = false;

    /// A first-order estimate of how far the surrogate's error could move the posterior.
    double shift_estimate = 0;

    Histogram histogram;
  };

  /// A measurement beside the model's answer at the best fit.
  struct FittedMeasurement : Measurement
  {
    double fitted = 0;

    /// Of the output; an estimate unless `is_certified`.
    double bound        = 0;
    bool   is_certified = false;
  };

  /// What calibrate() found.
  struct Calibration
  {
    Method                    method = Method::reduced;
    std::uint64_t             seed   = 0;
    std::vector<Distribution> priors;

    /// The best fit: least squares, in which a normal prior counts as one more measurement.
    Vector                         best;
    std::vector<FittedMeasurement> measurements;

    /// The sum of the squared misfits in sigmas, and how far that of the high-fidelity model can
    /// lie: a bound if all measured outputs are certified.
    double chi_square       = 0;
    double chi_square_error = 0;

    /// The probability that noise alone gives a larger misfit, and whether that is at least 0.001.
    double p_value = 0;
    bool   fits    = false;

    double                          level = 0;
    std::vector<ParameterPosterior> posteriors;

    /// Between the entries of `posteriors`.
    Matrix correlations;

    /// Points from the posterior, a row each. Those of one chain are not independent.
    Matrix samples;

    unsigned int n_chains     = 0;
    std::size_t  n_steps      = 0;
    bool         is_converged = false;

    /// A sentence for each reason to distrust the result.
    std::vector<std::string> warnings;
  };

  /**
   * The parameters that explain @p measurements: the best fit by Levenberg-Marquardt steps from
   * several starts, then the posterior by Markov chains that advance in batches.
   *
   * The chains mix three kinds of Metropolis move in coordinates where the prior is standard
   * normal: a damped Gauss-Newton step that follows thin, curved valleys; differences of earlier
   * states, which also jump between modes; and independent draws. A warm-up tunes and weighs them.
   *
   * @throws ExcInvalidInput for an unknown output, a sigma that is not positive, no measurements,
   * no free parameter or more than 500, or an option out of range.
   */
  [[nodiscard]] Calibration
  calibrate(const Model                    &model,
            const std::vector<Measurement> &measurements,
            const CalibrationOptions       &options = {});

  /// Tables for people.
  [[nodiscard]] std::string
  describe(const Model &model, const Calibration &result);

  /// One object, without the samples, which make_report() takes too. What is infinite is null.
  [[nodiscard]] std::string
  describe_as_json(const Model &model, const Calibration &result);
} // namespace ersatz
