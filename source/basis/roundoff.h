#pragma once

#include "basis/checkpoint/step_memory.h"

namespace ersatz
{
  /**
   * How far rounding and the sparse solvers can be trusted on one system.
   *
   * Rounding changes each matrix entry by a share epsilon, and so v . A u by up to
   * epsilon rho(v) rho(u), where rho(v)^2 = sum_ij |A_ij| v_i^2. For smooth v, and for the bending
   * of slender bodies above all, rho(v) is far larger than the norm of v.
   */
  class Roundoff
  {
  public:
    /// Costs three Riesz solves. Collective over all ranks, which get the same figures.
    Roundoff(AffineSystem &system, StepMemory &memory);

    /// A row for each of @p vectors: its rho for each operator term, and last for X. Collective.
    [[nodiscard]] Matrix
    absolute_norms(ConstView vectors) const;

    /// absolute_norms() of the unit vector for which that of X is about the largest.
    Vector softest_mode;

    /// The relative error of a Riesz solve, as measured: the largest of all runs of the build.
    double solver_error = 0;

    /// A generous value for the relative error of any solution or inner product.
    [[nodiscard]] double
    relative_error() const;

    /// The sums of the magnitudes in each matrix row: a row per operator term, and last for X.
    Matrix row_sums;

  private:
    Communicator ranks;
  };
} // namespace ersatz
