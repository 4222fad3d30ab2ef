#pragma once

#include <ersatz/parameters/interval.h>

namespace ersatz
{
  /// What is known of z_q = (v, A_q v) / (v, X v), for any v.
  struct QuotientConstraints
  {
    /// z_q lies in ranges[q].
    std::vector<Interval> ranges;

    /// Row j times z is at least bounds[j].
    Matrix weights;
    Vector bounds;
  };

  /// The multiplier of a constraint, as a linear function of the weights.
  struct Multiplier
  {
    std::size_t constraint = 0;
    Vector      slopes;
  };

  /// The dual solution of the linear program min @p weights . z, which stays optimal for other
  /// weights until a multiplier changes sign. Those that are not listed are zero.
  [[nodiscard]] std::vector<Multiplier>
  best_multipliers(const QuotientConstraints &known, const Vector &weights);
} // namespace ersatz
