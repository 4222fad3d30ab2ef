#pragma once

#include "reduced/cholesky.h"

namespace ersatz
{
  /// BlockSolver::solve() for up to largest_small_size unknowns, with all loops unrolled.
  void
  solve_small(const BlockSolver<double> &job, const View &sides);
} // namespace ersatz
