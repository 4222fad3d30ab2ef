#pragma once

#include <ersatz/base/matrix.h>

namespace ersatz
{
  /// c = alpha a b + beta c, by BLAS. Each view has one stride of 1; any size may be zero.
  void
  multiply(ConstView a, ConstView b, View c, double alpha = 1, double beta = 0);

  [[nodiscard]] Matrix
  product(ConstView a, ConstView b);

  /// Eigenvalues or singular values, largest first, with one vector per row.
  template <typename Number>
  struct Spectrum
  {
    std::vector<Number> values;
    BasicMatrix<Number> vectors;
  };

  /// @throws ExcSolverFailure if LAPACK does not converge.
  [[nodiscard]] Spectrum<double>
  symmetric_eigenpairs(ConstView matrix);
  [[nodiscard]] Spectrum<float>
  symmetric_eigenpairs(MatrixView<const float> matrix);

  /// The singular values of @p matrix and its right singular vectors, min(rows, columns) of each.
  [[nodiscard]] Spectrum<double>
  right_singular_pairs(ConstView matrix);

  /// The x of least norm that minimises |a x - b|. Singular values below @p cutoff times the
  /// largest count as zero.
  [[nodiscard]] Matrix
  least_squares(ConstView a, ConstView b, double cutoff = 1e-13);
} // namespace ersatz
