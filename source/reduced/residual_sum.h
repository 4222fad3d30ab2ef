#pragma once

#include "reduced/made_on_demand.h"
#include "reduced/single_factor.h"

namespace ersatz
{
  /// How the rows of a residual's factor are taken.
  enum class BoundEffort
  {
    /// All of them, so that the bound is a continuous function.
    smooth,

    /// Until the rest could add no more than 5% to the squared norm.
    staged,

    /// Likewise; and a batch takes those of a large factor in single precision as soon as that is
    /// proved to cost less than 0.5% of the norm. It pays only if the factor is used many times.
    quick
  };

  /// For each lane, an upper bound of sqrt(@p seen + |rows z|^2) for the @p products z, whose s are
  /// @p sizes, and all rows of @p factor, even those that were cut. No lane depends on another.
  [[nodiscard]] PerLane<double>
  sum_residual_rows(const ResidualFactor             &factor,
                    const MadeOnDemand<SingleFactor> &in_single,
                    const ConstView                  &products,
                    const PerLane<double>            &sizes,
                    const PerLane<double>            &seen,
                    BoundEffort                       effort);
} // namespace ersatz
