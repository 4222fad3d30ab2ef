#pragma once

#include "reduced/workspace.h"

namespace ersatz
{
  /// How far the Cholesky kernel's result in single precision can miss its equations, whatever the
  /// roundings were. doc/bounds.md derives the weights from the order of the kernel's operations.
  class SolveRounding
  {
  public:
    /// @p terms are as PackedOperator takes them.
    SolveRounding(const ConstView &terms, std::size_t n_terms);

    /// An upper bound of |f - A v| for the kernel's @p solution v. @p continuity has one row.
    [[nodiscard]] PerLane<double>
    bound(const ConstView &theta, const ConstView &continuity, const ConstView &solution) const;

  private:
    /// What |v_j| counts for: a row for each |theta_q|, and one for the continuity bound.
    Matrix weights;
  };
} // namespace ersatz
