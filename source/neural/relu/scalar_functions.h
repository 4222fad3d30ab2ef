#pragma once

#include "neural/relu/quadratic_map.h"

#include <ersatz/parameters/interval.h>

#include <cmath>

namespace ersatz::relu
{
  [[nodiscard]] inline double
  magnitude(Interval range)
  {
    return std::abs(range.lower) < std::abs(range.upper) ? std::abs(range.upper)
                                                         : std::abs(range.lower);
  }

  /// 1 / x on a @p range without zero, by repeated squaring. It aims at @p tolerance times the
  /// largest magnitude, with W = O(log^2 1 / tolerance).
  [[nodiscard]] Approximation
  reciprocal(Interval range, double tolerance);

  /// The piecewise linear interpolant of @p function, which is smooth in parameter 0 on @p range.
  /// It aims at @p tolerance times the largest magnitude, with W = O(tolerance^-1/2) up to a limit.
  [[nodiscard]] Approximation
  interpolant(const Formula &function, Interval range, double tolerance);
} // namespace ersatz::relu
