#pragma once

#include <ersatz/parameters/interval.h>

#include "parameters/operations.h"

namespace ersatz::internal
{
  inline constexpr Interval undefined = {not_a_number, not_a_number};

  inline bool
  is_undefined(Interval a)
  {
    return std::isnan(a.lower) || std::isnan(a.upper);
  }

  inline bool
  is_finite(Interval a)
  {
    return std::isfinite(a.lower) && std::isfinite(a.upper);
  }

  inline bool
  is_point(Interval a)
  {
    return a.lower == a.upper;
  }

  inline bool
  is_zero(Interval a)
  {
    return a.lower == 0 && a.upper == 0;
  }

  /// The smallest interval that holds both.
  [[nodiscard]] Interval
  hull(Interval a, Interval b);

  /// The truth values, 0 and 1, of the numbers in @p a.
  [[nodiscard]] Interval
  truth(Interval a);

  /**
   * Encloses what compute() gives for operands in intervals. Rounding to nearest is monotone, so
   * the ends of arithmetic results need no widening, and a range that touches zero stays there.
   */
  struct IntervalArithmetic
  {
    Interval
    operator()(double value) const
    {
      return {value, value};
    }

    Interval operator()(Operation operation, Interval a, Interval b = {}) const;
  };

  [[nodiscard]] Interval
  square(Interval a);
} // namespace ersatz::internal
