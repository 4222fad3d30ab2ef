#pragma once

#include <ersatz/system/sparse_matrix.h>

namespace ersatz
{
  /**
   * A V-cycle of smoothed aggregation: a symmetric positive definite approximation of a matrix's
   * inverse. ML makes the levels and solves on the coarsest. The others are run here, because ML
   * reads each matrix once for every vector, in double precision. All is collective.
   */
  class MultigridCycle
  {
  public:
    /// @p modes has a row per vector of the near null space. @p fixed must outlive this object.
    /// Later changes to the entries of @p matrix have no effect on it.
    MultigridCycle(const SparseMatrix      &matrix,
                   const std::vector<bool> &fixed,
                   unsigned int             n_components,
                   ConstView                modes);
    ~MultigridCycle();

    /// The approximate solution for each row of @p loads. Both are zero where fixed.
    [[nodiscard]] Matrix
    apply(const Matrix &loads) const;

    /// Whether the matrix is so small that the coarsest level is the only one.
    [[nodiscard]] bool
    is_direct() const;

  private:
    struct State;
    std::unique_ptr<State> state;
  };
} // namespace ersatz
