#pragma once

#include "basis/snapshots.h"

namespace ersatz
{
  /// X-orthonormal modes, the most important first, and every snapshot's projection on them.
  struct Pod
  {
    Matrix    modes;
    Snapshots snapshots;

    /// A row for each size N from 0 on: N, then the mean and the largest relative error of the
    /// projections on the first N modes, among the snapshots that made them.
    Matrix errors;

    /// The smallest size at which @p column of `errors` is at most @p target; else all the modes.
    [[nodiscard]] std::size_t
    size_for(std::size_t column, double target) const;

    /// Keeps the first @p n_modes.
    void
    truncate(std::size_t n_modes);

    static constexpr std::size_t mean_error    = 1;
    static constexpr std::size_t largest_error = 2;
  };

  /**
   * Up to @p n_max_modes modes that minimise the sum of the squared relative errors, in the X-norm,
   * of the snapshots that are not held out. Modes at the level of the solver's rounding are left
   * out.
   *
   * This is a randomised range finder with one step of subspace iteration, and exact where there
   * are few snapshots. For m snapshots of n unknowns and k = 1.25 @p n_max_modes it reads them four
   * times, costs 6 m n k operations and holds 3 k vectors. Collective over all ranks.
   */
  [[nodiscard]] Pod
  proper_orthogonal_decomposition(SnapshotSet            &set,
                                  std::size_t             n_max_modes,
                                  const ReductionOptions &options);
} // namespace ersatz
