#pragma once

#include <ersatz/base/slices.h>
#include <ersatz/studies/distribution.h>
#include <ersatz/studies/study.h>

#include <algorithm>
#include <numeric>

namespace ersatz::studies
{
  /// The standard normal distribution.
  [[nodiscard]] double
  normal_density(double z);
  [[nodiscard]] double
  normal_probability(double z);
  [[nodiscard]] double
  normal_quantile(double probability);

  /// The probability that a chi-square variable exceeds @p value.
  [[nodiscard]] double
  chi_square_tail(double value, double n_degrees);

  /// Points with weights that add up to 1.
  struct Quadrature
  {
    Vector points;
    Vector weights;
  };

  /// Gauss's rule of 20 points on each of @p n_panels parts of an interval.
  [[nodiscard]] Quadrature
  gauss_rule(double lower, double upper, unsigned int n_panels);

  /// For expectations of smooth functions of the fraction.
  [[nodiscard]] Quadrature
  quadrature_of(const Distribution &distribution);

  [[nodiscard]] double
  mean_of(const Vector &values);

  /// With n - 1 in the denominator.
  [[nodiscard]] double
  variance_of(const Vector &values);

  /// Whether @p deviation is more than the rounding of values near @p mean.
  [[nodiscard]] bool
  varies(double deviation, double mean);

  /// Of the mean of independent @p values.
  [[nodiscard]] double
  standard_error(const Vector &values);

  /// The place, among @p size rising values, of the quantile at @p level.
  [[nodiscard]] std::size_t
  rank_at(double level, std::size_t size);

  /// Of all but the outer thousandths of the values @p sorted.
  [[nodiscard]] Histogram
  histogram_of(const Vector &sorted);

  /// The means of the columns of @p samples, and their covariances.
  [[nodiscard]] std::pair<Vector, Matrix>
  covariance_of(ConstView samples);

  /// The indices of @p keys, from the smallest key to the largest; equal ones keep their order.
  template <typename Key>
  [[nodiscard]] std::vector<std::size_t>
  rising_order(const std::vector<Key> &keys)
  {
    std::vector<std::size_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
    return order;
  }
} // namespace ersatz::studies
