#pragma once

#include "fem/physics/weak_form.h"

namespace ersatz::fem
{
  /**
   * Proved bounds, as formulas in the parameters, of the eigenvalues of a small symmetric matrix of
   * formulas over all points of @p domain; nothing if the matrix does not separate. Collective.
   *
   * The matrix is sum_q theta_q(y) G_q(x). Points are put into clusters, in each of which G_q is
   * within r_q of a centre C_q; by Weyl's inequality the eigenvalues are then within
   * sum_q |theta_q| r_q of those of sum_q theta_q C_q. Clusters are split until the lower bound is
   * near the true least eigenvalue at each of @p trials.
   */
  [[nodiscard]] std::optional<FormulaRange>
  enclose_eigenvalues(const FormulaMatrix &matrix,
                      const DomainPointer &domain,
                      const Matrix        &trials,
                      const Communicator  &ranks);
} // namespace ersatz::fem
