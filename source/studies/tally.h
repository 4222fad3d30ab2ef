#pragma once

#include <ersatz/studies/uncertainty.h>

#include <array>

namespace ersatz::studies
{
  /// The independent scramblings of the points, whose spread gives the sampling errors.
  inline constexpr std::size_t n_replicates = 16;

  /// One output at as many samples as are in memory at once.
  struct Round
  {
    /// Replicate r has the samples from starts[r] to starts[r + 1].
    std::array<std::size_t, n_replicates + 1> starts = {};

    const double *values = nullptr;
    const double *bounds = nullptr;

    [[nodiscard]] std::size_t
    size() const
    {
      return starts.back();
    }
  };

  /// A mean over the rounds, kept apart by replicate.
  class ReplicatedMean
  {
  public:
    /// Adds @p term(i) for each sample i of @p round.
    template <typename Term>
    void
    add(const Round &round, const Term &term)
    {
      for (std::size_t r = 0; r < n_replicates; ++r)
        {
          decltype(term(0) + 0) sum = 0;
          for (std::size_t i = round.starts[r]; i < round.starts[r + 1]; ++i)
            sum += term(i);
          add(round, r, sum);
        }
    }

    /// Adds the @p sum over the samples of one replicate.
    void
    add(const Round &round, std::size_t replicate, double sum);

    [[nodiscard]] double
    value() const;
    [[nodiscard]] Vector
    by_replicate() const;

  private:
    std::array<double, n_replicates> sums = {}, counts = {};
  };

  /// The moments and quantiles of one output. A quantile is the mean of those of the rounds.
  class OutputTally
  {
  public:
    /// @p quantile_levels rise.
    explicit OutputTally(const Vector &quantile_levels);

    void
    add(const Round &round);

    /// Without the Sobol indices.
    [[nodiscard]] OutputStatistics
    statistics() const;

  private:
    struct Quantile
    {
      double level = 0;

      /// The derivative of the quantile by the level.
      double slope = 0;

      /// Sums over the rounds, weighted by their sizes.
      double value = 0, error = 0;

      ReplicatedMean share_below = {};
    };

    /// Sets what needs all of a round's values in order, which only the first gets.
    void
    start(const Round &round);

    void
    add_moments(const Round &round, std::size_t replicate);

    Vector                levels;
    std::vector<Quantile> quantiles;
    OutputStatistics      known;
    double                n_samples = 0;

    /// Of the values less `shift`, so that the variance does not cancel.
    double         shift = 0;
    ReplicatedMean first_moment, second_moment;

    double bound_sum = 0, squared_bound_sum = 0;
  };

  /// The probability of one event.
  class EventTally
  {
  public:
    /// @throws ExcInvalidInput unless @p text compares an output with a number.
    EventTally(const Model &model, const std::string &text);

    [[nodiscard]] std::size_t
    output() const;

    void
    add(const Round &round);

    [[nodiscard]] EventProbability
    probability() const;

  private:
    std::string event;
    std::size_t index = 0;

    /// The event is sign * output > threshold.
    double sign = 1, threshold = 0;

    ReplicatedMean seen, certain, possible;
  };
} // namespace ersatz::studies
