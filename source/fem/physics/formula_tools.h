#pragma once

#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

#include "parameters/formula_utilities.h"

namespace ersatz::fem
{
  /// A small dense matrix of formulas, by rows.
  using FormulaMatrix = std::vector<std::vector<Formula>>;

  [[nodiscard]] Formula
  call(Operation function, const Formula &argument);
  [[nodiscard]] Formula
  call(Operation function, const Formula &first, const Formula &second);
  [[nodiscard]] Formula
  choose(const Formula &condition, const Formula &yes, const Formula &no);

  /// @p formula as a function of the position alone.
  [[nodiscard]] Formula
  at_parameters(const Formula &formula, const Vector &point);

  /// @p formula as a function of the parameters alone.
  [[nodiscard]] Formula
  at_position(const Formula &formula, const Vector &position);

  /// Whether @p operation is constant except where it jumps.
  [[nodiscard]] bool
  jumps(Operation operation);

  // The matrices below have at most three rows.
  [[nodiscard]] FormulaMatrix
  identity(std::size_t size);
  [[nodiscard]] FormulaMatrix
  transposed(const FormulaMatrix &matrix);
  [[nodiscard]] FormulaMatrix
  times(const FormulaMatrix &left, const FormulaMatrix &right);
  [[nodiscard]] FormulaMatrix
  mapped(FormulaMatrix matrix, const std::function<Formula(const Formula &)> &function);
  [[nodiscard]] FormulaMatrix
  cofactors(const FormulaMatrix &matrix);
  [[nodiscard]] Formula
  determinant(const FormulaMatrix &matrix);
  [[nodiscard]] FormulaMatrix
  inverse(const FormulaMatrix &matrix);

  /// The lower triangular L with L L^T = @p matrix.
  [[nodiscard]] FormulaMatrix
  cholesky_factor(const FormulaMatrix &matrix);

  /// Formulas that enclose a number, such as the spectrum of a matrix.
  struct FormulaRange
  {
    Formula lower;
    Formula upper;
  };

  /// The extreme eigenvalues of a symmetric matrix, moved outward by more than rounding can take.
  [[nodiscard]] FormulaRange
  eigenvalue_range(const FormulaMatrix &matrix);
} // namespace ersatz::fem
