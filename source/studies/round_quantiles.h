#pragma once

#include "studies/tally.h"

namespace ersatz::studies
{
  /// A quantile of the values of one round.
  struct RoundQuantile
  {
    double value = 0;

    /// How far it can move. It cannot rise above the highest that the samples up to it can reach,
    /// nor fall below the lowest that those from it on can.
    double error = 0;

    /// The samples of each replicate that are at most the value.
    std::array<double, n_replicates> n_below = {};
  };

  /// The exact quantiles at @p levels. If most values lie from @p lower to @p upper, two passes
  /// find the few that are near any of them, and only those are put in order.
  [[nodiscard]] std::vector<RoundQuantile>
  quantiles_of(const Round &round, const Vector &levels, double lower, double upper);
} // namespace ersatz::studies
