#pragma once

#include <ersatz/parameters/parameter_space.h>

#include <optional>

namespace ersatz
{
  /**
   * The distribution of one parameter on an interval: uniform or normal, in the parameter or in its
   * logarithm. A *fraction* is a place in the interval on that scale, from 0 to 1.
   */
  class Distribution
  {
  public:
    /// A normal distribution before it is cut off. On a logarithmic scale, `median` is still a
    /// value of the parameter, and `deviation` is that of its natural logarithm.
    struct Bell
    {
      double median    = 0;
      double deviation = 1;
    };

    /// Equal ends fix the parameter. @throws ExcInvalidInput if this is no distribution.
    Distribution(double lower, double upper, bool logarithmic, std::optional<Bell> bell = {});

    [[nodiscard]] double
    lower() const;
    [[nodiscard]] double
    upper() const;
    [[nodiscard]] bool
    is_fixed() const;

    /// The parameter at @p fraction, never outside the interval.
    [[nodiscard]] double
    value_at(double fraction) const;

    /// The same for a column of @p fractions.
    void
    values_at(ConstView fractions, View values) const;

    /// The derivative of value_at().
    [[nodiscard]] double
    slope_at(double fraction) const;
    [[nodiscard]] double
    fraction_of(double value) const;

    /// The fraction below which the share @p probability lies.
    [[nodiscard]] double
    quantile(double probability) const;
    [[nodiscard]] double
    probability_below(double fraction) const;

    /// The density of fractions is proportional to exp(-score^2 / 2). The score is linear.
    [[nodiscard]] double
    score(double fraction) const;
    [[nodiscard]] double
    score_slope() const;
    [[nodiscard]] double
    density(double fraction) const;

    /// The share of the whole bell that lies in the interval; 1 without a bell.
    [[nodiscard]] double
    share_kept() const;

    /// As parse_distributions() reads it, such as `uniform(1, 2)`.
    [[nodiscard]] std::string
    describe() const;

  private:
    double              low, high;
    bool                is_logarithmic;
    std::optional<Bell> shape;

    /// Of the interval, on its scale.
    double width = 0;

    double first_score = 0, score_range = 0;
    double share_below = 0, share_inside = 1;
  };

  /**
   * One distribution per parameter of @p space: as the model was sampled, unless one of
   * @p statements says otherwise. An array's name stands for all its entries, later statements
   * override earlier ones, and `;` separates statements within one text.
   *
   * | Statement | Meaning |
   * |---|---|
   * | `k = 3`, `k = 1, 2, 3` | fixed |
   * | `k in [a, b]` | as the model was sampled, on a narrower range |
   * | `k ~ uniform(a, b)`, `k ~ loguniform(a, b)` | |
   * | `k ~ normal(mean, deviation[, a, b])` | cut off at a and b, or at the model's range |
   * | `k ~ lognormal(median, deviation[, a, b])` | the deviation is that of ln k |
   *
   * @throws ExcInvalidInput for an unknown name, an interval that leaves the model's range, or a
   * bell without ends of which more than 1% does.
   */
  [[nodiscard]] std::vector<Distribution>
  parse_distributions(const ParameterSpace &space, const std::vector<std::string> &statements);
} // namespace ersatz
