#pragma once

#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  /// What is known of the representers behind the columns of a residual's factor.
  struct RepresenterFacts
  {
    /// Each one's norm, and what the factor lacks of it.
    Vector norms;
    Vector losses;

    /// The coordinates of each basis vector in the representers' orthonormal basis.
    Matrix basis_coordinates;
  };

  /**
   * The factor for the part of the residual that the basis vectors do not see, from that for the
   * whole residual in @p model. Its rows are singular vectors, in falling order, of the factor with
   * each column scaled by its product's usual size at @p samples. Rows far below any bound are cut.
   */
  [[nodiscard]] ResidualFactor
  compress_residual(const ReducedModel &model, ConstView samples, const RepresenterFacts &facts);

  /// A factor as the numbers of a Step, and back from the first five.
  [[nodiscard]] std::vector<Matrix>
  to_matrices(ResidualFactor factor);
  [[nodiscard]] ResidualFactor
  to_factor(std::vector<Matrix> matrices);

  /// The value below which the @p share of the finite @p values lies; zero if there is none.
  [[nodiscard]] double
  finite_quantile(Vector values, double share);
} // namespace ersatz
