#pragma once

#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

namespace ersatz::neural
{
  struct Moments
  {
    double mean      = 0;
    double deviation = 0;
  };

  [[nodiscard]] Moments
  moments_of(ConstView column);

  /// Those of @p formulas that vary over @p points, with mean 0 and variance 1 there.
  [[nodiscard]] std::vector<Formula>
  standardised(const std::vector<Formula> &formulas, ConstView points);

  /// Each of @p terms that is not always zero, scaled so that its median ratio to the magnitudes of
  /// @p values is 1. Points where the value is zero do not count.
  [[nodiscard]] std::vector<Formula>
  balanced(const std::vector<Formula> &terms, ConstView points, const Vector &values);

  /**
   * How large each part of @p values is, if they are sums of the @p terms times unknown numbers.
   * Each balanced term is multiplied by the exponential of a linear function of @p features, such
   * that the Euclidean norm of the results is the usual magnitude of a value at that point.
   *
   * The features are standardised ones. With few points for each, they are left out.
   */
  [[nodiscard]] std::vector<Formula>
  fit_sizes(const std::vector<Formula> &terms,
            const std::vector<Formula> &features,
            ConstView                   points,
            const Vector               &values);
} // namespace ersatz::neural
