#pragma once

#include <ersatz/basis/greedy.h>

namespace ersatz
{
  /// greedy() from @p start or, if it has no vectors, from those in `options.checkpoint`, where
  /// every vector is then kept. `options.ranks` is set.
  [[nodiscard]] ReducedBasis
  resumable_greedy(AffineSystem &system, const ReductionOptions &options, GreedyStart start);
} // namespace ersatz
