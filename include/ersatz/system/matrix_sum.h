#pragma once

#include <ersatz/system/sparse_matrix.h>

namespace ersatz
{
  /// Weighted sums of fixed matrices of one partition, in the union of their patterns. A sum costs
  /// one pass over the terms' entries. Terms at the end that get no weight only lend their pattern.
  class MatrixSum
  {
  public:
    /// Collective. There is at least one term.
    explicit MatrixSum(std::vector<SparseMatrix> matrices);

    /// A new matrix; all of them share one pattern. Collective.
    [[nodiscard]] SparseMatrix
    make(const Vector &weights) const;

    /// Overwrites @p sum, which make() gave.
    void
    update(const Vector &weights, SparseMatrix &sum) const;

  private:
    std::vector<SparseMatrix> terms;

    /// A matrix with the union of the patterns.
    SparseMatrix whole;

    /// Where each entry of each term goes; empty for a term that has the whole pattern.
    std::vector<std::vector<std::uint32_t>> positions;
  };
} // namespace ersatz
