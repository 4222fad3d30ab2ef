#pragma once

#include <ersatz/parameters/interval.h>

namespace ersatz::construction
{
  /// A proved lower bound of @p formula on the box, near its minimum if that is positive. It is 0
  /// where no positive one was found.
  [[nodiscard]] double
  positive_lower_bound(const Formula &formula, const ParameterSpace &space);

  /// Two matrices between which a symmetric one lies, in the order of quadratic forms.
  struct MatrixRange
  {
    Matrix lower;
    Matrix upper;
  };

  /// For sum_q theta_q A_q with each theta_q in its range: the sum at the centres, less and plus
  /// the radii times |A_q|, and an allowance for the rounding of eigenvalue problems.
  [[nodiscard]] MatrixRange
  enclose_sum(const std::vector<Matrix> &terms, const std::vector<Interval> &ranges);

  /// The Frobenius norm, which bounds the spectral one.
  [[nodiscard]] double
  frobenius_norm(ConstView matrix);
} // namespace ersatz::construction
