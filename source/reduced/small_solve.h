#pragma once

#include "reduced/cholesky.h"

namespace ersatz
{
  /// Solves for one point and up to largest_small_size unknowns, with all loops unrolled.
  /// @p side becomes the solution, or NaN if the matrix is not positive definite.
  void
  solve_small(const PackedOperator<double> &packed,
              const double                 *theta,
              std::size_t                   size,
              double                       *side);
} // namespace ersatz
