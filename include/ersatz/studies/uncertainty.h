#pragma once

#include <ersatz/studies/distribution.h>
#include <ersatz/studies/polynomial_chaos.h>

namespace ersatz
{
  /// What quantify_uncertainty() computes.
  struct UncertaintyOptions : StudyOptions
  {
    /// The points for moments, quantiles and probabilities; at least 32.
    std::size_t n_samples = 65536;

    /// The base points of the Sobol indices, each of which costs p + 2 answers without bounds, for
    /// p uncertain parameters. 0 asks for no indices. By default up to 8192, and more only while
    /// they need at most a sixteenth of `n_samples` answers.
    std::optional<std::size_t> n_index_samples;

    /// The levels of the quantiles, between 0 and 1.
    Vector levels = {0.025, 0.25, 0.5, 0.75, 0.975};

    /// Events whose probabilities are wanted, such as `stress > 250e6` or `T < 5`.
    std::vector<std::string> events;

    /// As ChaosOptions::degree; 0 asks for no expansion.
    std::optional<unsigned int> chaos_degree;

    /// Without them the study is faster, and every surrogate's error is given as infinite.
    bool bounds = true;

    /// If set, it is shown all `n_samples` points, some rows at a time.
    std::function<void(ConstView points)> on_points;
  };

  /// A number computed from samples of a surrogate.
  struct Statistic
  {
    double value = 0;

    /// One standard error, from 16 independent scramblings of the points.
    double sampling_error = 0;

    /// How far the same number from the high-fidelity model can lie. It is a bound where
    /// Model::is_certified() holds for the output, and an estimate elsewhere.
    double surrogate_error = 0;
  };

  /// The distribution of one output.
  struct OutputStatistics
  {
    Statistic mean;
    Statistic deviation;

    /// By level.
    std::vector<Statistic> quantiles;

    /// By parameter, or empty: the share of the variance that it causes alone, and with others.
    std::vector<Statistic> sobol_first;
    std::vector<Statistic> sobol_total;

    /// Among the samples.
    double minimum = 0;
    double maximum = 0;

    Histogram histogram;
  };

  /// The share of the samples at which an output is beyond a limit.
  struct EventProbability
  {
    std::string event;
    std::size_t output = 0;

    double value          = 0;
    double sampling_error = 0;

    /// The high-fidelity model's share at the same points lies between these, if the output is
    /// certified. They count the samples that are beyond the limit for certain, and possibly.
    double lower = 0;
    double upper = 1;
  };

  /// What quantify_uncertainty() found.
  struct Uncertainty
  {
    Method                    method = Method::reduced;
    std::uint64_t             seed   = 0;
    std::vector<Distribution> distributions;
    std::size_t               n_samples       = 0;
    std::size_t               n_index_samples = 0;
    bool                      has_bounds      = true;

    /// Rising.
    Vector levels;

    std::vector<OutputStatistics>  outputs;
    std::vector<EventProbability>  probabilities;
    std::optional<PolynomialChaos> chaos;
  };

  /**
   * Statistics of the outputs under independent distributions of the parameters, from scrambled
   * Sobol points. Memory does not grow with the number of samples.
   *
   * With output bounds $b$, the mean moves by at most the mean of $b$, the deviation $\sigma$ by
   * at most the root mean square $\delta$ of $b$, and an exact Sobol index, the squared cosine of
   * an angle between a function and a subspace, by at most $\delta / \sigma$.
   *
   * @throws ExcInvalidInput for an unknown name, a refused distribution or an option out of range.
   */
  [[nodiscard]] Uncertainty
  quantify_uncertainty(const Model &model, const UncertaintyOptions &options = {});

  /// Tables for people.
  [[nodiscard]] std::string
  describe(const Model &model, const Uncertainty &result);

  /// One object, which make_report() takes too. What is infinite is null.
  [[nodiscard]] std::string
  describe_as_json(const Model &model, const Uncertainty &result);
} // namespace ersatz
