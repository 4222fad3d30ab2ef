#pragma once

#include "basis/reductor.h"

namespace ersatz
{
  /// About as many steps of conjugate gradients as cost one factorisation; zero if a snapshot
  /// usually needs more. Collective.
  [[nodiscard]] unsigned int
  affordable_steps(AffineSystem &system);

  /**
   * Solutions of one dual problem. The bounds hold for any dual basis, so a snapshot only has to be
   * far better than the reduced solution. Where a factorisation costs many solves, a few steps of
   * conjugate gradients from there, with the factor of X, take its place.
   */
  class DualSnapshots
  {
  public:
    DualSnapshots(AffineSystem                  &affine_system,
                  const std::vector<VectorTerm> &load_terms,
                  unsigned int                   n_steps);

    /// @p reductor is that of the loads. Collective over the system's ranks.
    [[nodiscard]] Vector
    solve(const Vector &point, Reductor &reductor);

  private:
    /// Improves @p solution, and returns whether the steps allowed were enough.
    [[nodiscard]] bool
    iterate(const Vector &point, Matrix residual, View solution);

    AffineSystem                  &system;
    const std::vector<VectorTerm> &loads;

    /// Zero once they have not been enough.
    unsigned int n_max_steps;
  };
} // namespace ersatz
