#pragma once

#include "basis/reductor.h"

#include <ersatz/basis/greedy.h>

namespace ersatz
{
  /// How a search for the primal basis went.
  struct SearchResult
  {
    /// As in ReducedBasis.
    Matrix history;

    /// Whether the largest size stopped it short of the tolerance.
    bool was_cut_short = false;
  };

  /// Keeps these @p rows of the history, for the search of a later run.
  void
  keep_history(StepMemory &memory, ConstView rows);

  /// Adds to @p reductor the snapshots of @p start, and then those that the search finds.
  [[nodiscard]] SearchResult
  search_primal_basis(const ReductionContext &context,
                      Reductor               &reductor,
                      const ReductionOptions &options,
                      const GreedyStart      &start);

  /// Lowers a coercivity estimate until the bound at @p point covers the true error there.
  void
  calibrate_coercivity(const ReductionContext &context,
                       Reductor               &reductor,
                       const Vector           &point,
                       const Vector           &solution);
} // namespace ersatz
